import json
import os
import re
import shutil
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from benchhouse.cli import main

# Tests start many processes, each of which would otherwise compile Prefect anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# No test may reach the Prefect server of whoever runs it.
for name in [name for name in os.environ if name.startswith("PREFECT_")]:
    del os.environ[name]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that needs a Prefect server or a browser is slow, except for the one smoke test of the main flow."""
    for item in items:
        if {"real_server", "lab", "browser"} & set(item.fixturenames) and not item.get_closest_marker("smoke"):
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """.ci/run installs every tool, so there a skip means that something is broken."""
    report = yield
    if report.skipped and os.environ.get("BENCHHOUSE_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped although BENCHHOUSE_NO_SKIPS is set: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def home(tmp_path_factory, tmp_path, monkeypatch):
    """Every test has a warehouse and locks of its own, and starts in an empty folder outside any repository."""
    folder = tmp_path_factory.mktemp("home") / "benchhouse"
    monkeypatch.setenv("BENCHHOUSE_HOME", str(folder))
    monkeypatch.setenv("BENCHHOUSE_LOCK_DIR", str(folder.parent / "locks"))
    monkeypatch.setenv("BENCHHOUSE_CACHE_DIR", str(folder.parent / "cache"))
    monkeypatch.setattr("warehouse.masking._added", set())
    for name in list(os.environ):
        if re.fullmatch(r"BENCHHOUSE_HOST|\w+_VISIBLE_DEVICES|ANDROID_SERIAL|(GITHUB|GITLAB|CI)_\w+", name):
            monkeypatch.delenv(name)
    # pytest-benchmark, in a suite that a test runs, would take itself for one of xdist's workers and measure nothing.
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    monkeypatch.chdir(tmp_path)
    return folder


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process: cli("runs", "--format", "json").rows"""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Outcome(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def sql(home):
    """Queries the test's warehouse as it is now, and gives the rows as dictionaries."""
    from warehouse.store.database import Database

    def query(text, *parameters):
        with Database(home) as database:
            return list(database.query(text, *parameters))

    return query


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright is open, its event loop gets in the way of Prefect's."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs Chromium on PATH")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[f"--disable-{name}" for name in quiet])


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        yield context.new_page()
