"""The manual says what the product does."""

import re
from pathlib import Path

from flows.suite.config import Backend, Suite
from flows.suite.loading import load_suite
from tests.manual import commands_page
from tests.manual.pages import PAGES, ROOT, texts


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_command_reference_is_current_and_each_command_has_an_example():
    assert commands_page.PAGE.read_text() == commands_page.page(), "run: python -m tests.regenerate"
    for name, command in commands_page.commands().items():
        assert f"benchhouse {name}" in commands_page.example_of(command)


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {path}#{anchor}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}


def test_every_config_key_is_described_and_the_example_loads():
    page = ROOT / "docs/suites.md"
    described = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]*", page.read_text(), re.MULTILINE)))
    assert set(described) == Suite.model_fields.keys() | Backend.model_fields.keys()
    Path("benchhouse.toml").write_text(texts(page, "toml")[0])
    assert load_suite(Path("benchhouse.toml")).backends["torch-cpu"].matrix == {"threads": [1, 4]}
