"""Runs each block of the manual as it is written, and holds what it does against expected.toml."""

import os
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from tests.lab.support import git
from tests.manual.pages import PAGES, ROOT, blocks
from tests.manual.terminal import Terminal
from tests.store.test_cookbook import RECIPES

# By the start of the command or block.
CANNOT_RUN = {
    "uv run pytest": "it would run this test",
    "micromamba create": "it downloads PyTorch; .ci/run installs the same package",
    "uv venv examples/rust-vs-pytorch/.venv": "it downloads gigabytes of PyTorch and CUDA",
    "python benchmarks/profiles.py": "it needs llama.cpp's script, which lives elsewhere",
    '{"text": "kernels': "it is no input, but what the webhook gets",
    "from delta import": "Spark fetches Delta's jars from Maven Central as it starts",
}
# What a block needs on PATH, by a pattern that it holds.
TOOLS = {
    r"\buv ": ["uv"],
    r"s3://": ["weed"],
    r"duckdb -": ["duckdb"],
    r"llama-bench -|run examples/llama-bench": ["llama-bench"],
    r"examples/ascend-op": ["cmake"],
    r"examples/hexagon": ["mksh", "toybox"],
    r"examples/rust-vs-pytorch": ["cargo"],
    r"examples/rust-vs-pytorch|from torch": [os.environ.get("TORCH_PYTHON", "a Python named by TORCH_PYTHON")],
}
IN_A_CLONE = r"uv run |uv tool install '?\.|examples/|from flows"
FILE_NAME = r"(?:#|--) (\S+\.(?:py|sql|toml))\n"
# test_action.py checks the workflows.
RUN, SHOWN = ("sh", "python", "sql", "csv", "json"), ("toml", "ini", "yaml", "")

EXPECTED = tomllib.loads(Path(__file__).with_name("expected.toml").read_text(encoding="utf-8"))
BLOCKS = [block for page in PAGES for block in blocks(page)]


def steps_to_run(block):
    # test_walkthrough.py types that page into one shell, and tests/store/test_cookbook.py checks the recipes.
    if block.language not in RUN or block.page == "docs/first-suite.md" or block.text in RECIPES.values():
        return []
    return [step for step in block.steps if not step.startswith(tuple(CANNOT_RUN))]


def key_of(block, step):
    starts = [start for start in EXPECTED.get(block.page, {}) if step.removeprefix("benchhouse ").startswith(start)]
    return max(starts, key=len, default=None)


def expectation(block, step):
    wanted = EXPECTED.get(block.page, {}).get(key_of(block, step), "")
    return {"before": [], "after": []} | ({"shows": wanted} if isinstance(wanted, str) else wanted)


def all_that_runs(block):
    wanted = {step: expectation(block, step) for step in steps_to_run(block)}
    return "\n".join(line for step in wanted for line in (*wanted[step]["before"], step, *wanted[step]["after"]))


def as_a_command(block, step):
    """A block that is a file has been saved already, and the commands that come after it put it to use."""
    if re.match(FILE_NAME, step):
        return "true"
    python = f'PYTHONPATH={shlex.quote(str(ROOT))} "$TORCH_PYTHON"' if "from torch" in step else "python"
    return {
        "sql": f"benchhouse sql {shlex.quote(step)}",
        "csv": f"echo {shlex.quote(step)} | benchhouse ingest -",
        "json": f"echo {shlex.quote(step)} | benchhouse ingest -",
        "python": f"{python} -c {shlex.quote(step)}",
    }.get(block.language, step)


def shows(printed, wanted):
    pattern = ".*".join(map(re.escape, wanted.replace(" … ", "…").split("…")))
    return re.search(pattern, re.sub(r"[\s|]+", " ", printed))


def case(block):
    text = all_that_runs(block)
    tools = [tool for pattern, needed in TOOLS.items() if re.search(pattern, text) for tool in needed]
    marks = [pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}") for tool in tools]
    marks.append(pytest.mark.slow)
    name = "-".join(re.findall(r"\w+", steps_to_run(block)[0].replace("benchhouse", ""))[:3])
    return pytest.param(block, marks=marks, id=f"{block.page}:{name}")


@pytest.fixture
def folder(block, prepared, tmp_path, monkeypatch):
    """The reader's project, or a clone of this one. It has the page's blocks that start with a file's name."""
    folder = tmp_path / "kernels"
    if re.search(IN_A_CLONE, "\n".join(steps_to_run(block))):
        for name in git("ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
            if (ROOT / name).is_file():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, folder / name)
    else:
        shutil.copytree(prepared, folder)
    for other in blocks(ROOT / block.page):
        if name := re.match(FILE_NAME, other.text):
            (folder / name[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / name[1]).write_text(other.text)
    monkeypatch.chdir(folder)


@pytest.fixture
def terminal(block, request, reader, stand_ins, folder, prepared, cli, monkeypatch, tmp_path):
    text = all_that_runs(block)
    settings = request.getfixturevalue("buckets") if "s3://" in text else {}
    if (
        re.search(r"benchhouse (run|bisect|backfill|investigate|demo|worker)\b", text)
        and "benchhouse serve" not in text
    ):
        settings |= request.getfixturevalue("lab")
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    meanings = {f"{name}=…": f"{name}={value}" for name, value in settings.items()} | {
        "0.0.0.0": "127.0.0.1",
        "http://storage.lab:8333": settings.get("AWS_ENDPOINT_URL", "http://storage.lab:8333"),
        "/path/to/python": os.environ.get("TORCH_PYTHON", ""),
        "/usr/local/Ascend": str(tmp_path / "no-toolkit"),
        "$ROOT": shlex.quote(str(ROOT)),
        "$PROJECT": shlex.quote(str(prepared)),
    }
    with Terminal(cli, monkeypatch, meanings) as opened:
        yield opened


@pytest.mark.parametrize("block", [case(block) for block in BLOCKS if steps_to_run(block)])
def test_block(block, terminal):
    for step in steps_to_run(block):
        wanted = expectation(block, step)
        for command in wanted["before"]:
            terminal.type(command)
        command = as_a_command(block, step)
        if "exits" in wanted:
            command = f"code=0; {command} || code=$?; test $code = {wanted['exits']}"
        printed = "".join(map(terminal.type, [command, *wanted["after"]]))
        assert shows(printed, wanted["shows"]), f"{step}\nshould show: {wanted['shows']}\n{printed}"


def test_each_step_has_an_expectation_and_each_expectation_a_step():
    keys = {(block.page, step): key_of(block, step) for block in BLOCKS for step in steps_to_run(block)}
    unchecked = [place for place, key in keys.items() if key is None and not re.match(r"export \w+=", place[1])]
    assert not unchecked, "say in expected.toml what these show"
    used = {(page, key) for (page, _), key in keys.items()}
    assert [(page, key) for page in EXPECTED for key in EXPECTED[page] if (page, key) not in used] == []


def test_no_block_escapes():
    for block in BLOCKS:
        assert block.language in RUN + SHOWN, f"{block.page}: no test knows the language {block.language}"
        assert block.language or "benchhouse.toml ─▶" in block.text, f"{block.page}: name this block's language"
    for start in CANNOT_RUN:
        assert any(step.startswith(start) for block in BLOCKS for step in block.steps), f"no page has {start}"
