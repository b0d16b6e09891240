"""The dashboard of a history that real flows have made, under a real `benchhouse serve`."""

import os
import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.dashboard.sites import build, visiting
from tests.lab.support import PYTHON, Api, Background, commit, git, write_suite
from warehouse.store.database import Database

# It writes a kernel sweep, and an op profile in which ROPE takes what `level` says.
BENCH = """
import json, random, sys
level, tile = float(open("level").read()), int(sys.argv[1])
with open("sweep.jsonl", "w") as sweep:
    for n in (1024, 65536):
        for device, seconds in (("cpu", n * 1e-9 * tile), ("metal", level * 1e-6)):
            case = {"kernel": "scan", "S": 1, "n": n, "backend": device, "threads": 1, "precision": "f32"}
            for _ in range(5):
                print(json.dumps(case | {"wall_seconds": seconds * random.uniform(1, 1.004)}), file=sweep)
ops = open("ops.log", "w")
for layer in range(40):
    for op, usec in (("MUL_MAT", 100), ("ROPE", round(100 * level - 900))):
        names, timing = f"blk.{layer % 4}.w -> out", f"usec {usec + random.randint(0, 2)} cycles {usec * 1000}"
        print(f"ggml-hex: HTP0 profile-op {op}|{names}|8:8 -> 8:8|f32 -> f32|4:32 -> 4:32|----|{timing}", file=ops)
"""
SUITE = f"""
[backends.pytorch]
run = "{PYTHON} -S bench.py 2"
collect = ["sweep.jsonl", "ops.log"]

[backends.rust]
run = "{PYTHON} -S bench.py 1"
collect = ["sweep.jsonl", "ops.log"]
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Seven commits, of which the fifth is slower, backfilled and investigated."""
    folder = tmp_path_factory.mktemp("lab")
    suite, home = folder / "kernels", folder / "home"
    write_suite(SUITE, suite)
    shas = [
        commit(
            {"bench.py": BENCH, ".gitignore": "*.jsonl\n*.log", "level": "13" if number >= 4 else "10"}, subject, suite
        )
        for number, subject in enumerate(["a", "b", "c", "d", "Check <b>bounds</b>", "e", "f"])
    ]
    git("remote", "add", "origin", "git@example.org:lab/kernels.git", cwd=suite)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")} | {
        f"BENCHHOUSE_{name}": str(folder / name.lower()) for name in ("HOME", "LOCK_DIR", "CACHE_DIR")
    }
    serve = Background(["serve", "--port", 0], folder / "serve.txt", cwd=suite, env=environment)
    try:
        address, ui, login = serve.says(
            r"(?s)Dashboard: +(\S+)\nPrefect UI: (\S+)/v2/\nLog in with (\S+).*Serving"
        ).groups()
        api = Api(f"{ui}/api", login)
        for flow, parameters in (
            ("benchmark", {"ref": shas[0]}),
            ("backfill", {"commits": f"{shas[0]}..{shas[-1]}", "backends": ["rust"]}),
            ("investigate", {}),
        ):
            assert api.ended(api.start("kernels", flow, **parameters))["type"] == "COMPLETED", serve.output
        yield SimpleNamespace(address=address, login=login.split(":"), api=api, shas=shas, home=home)
    finally:
        serve.end()


@pytest.fixture
def visitor(page, lab):
    with visiting(page, lab.address, lab.login) as visitor:
        yield visitor


def started_by(visitor, button):
    """The id of the flow run that a button starts and links to."""
    visitor.page.get_by_role("button", name=button).click()
    return re.search("/v2/runs/flow-run/(.+)", visitor.page.get_by_text("Open the flow run").get_attribute("href"))[1]


def test_every_live_page_is_drawn(visitor):
    visitor.assert_every_page_is_drawn()


def test_every_written_page_is_drawn_and_a_finding_has_its_evidence(page, lab, tmp_path):
    with visiting(page, build(lab.home, tmp_path).as_uri()) as visitor:
        visitor.assert_every_page_is_drawn()
        visitor.open("")
        visitor.page.get_by_role("button", name="Rerun in turns").click()
        assert f"benchhouse run --ref {lab.shas[4]} --against {lab.shas[3]}" in visitor.text()
        assert "Cause: ROPE" in visitor.follow("a:text-is('Evidence')")


def test_the_overview_leads_with_the_finding_and_its_evidence_is_the_runs_in_turns(visitor, lab):
    visitor.open("")
    finding = visitor.page.locator("main > section").nth(1)
    assert f"confirmed {lab.shas[4][:8]} Check <b>bounds</b> by Test" in finding.inner_text()
    assert "ROPE" in finding.inner_text()
    assert finding.locator("h3 a").get_attribute("href") == f"https://example.org/lab/kernels/commit/{lab.shas[4]}"
    change = finding.locator("td b").first.inner_text()
    evidence = visitor.follow("a:text-is('Evidence')")
    assert change in evidence and "pairs of runs" in evidence and "Flame graph of the change" in evidence


def test_a_point_is_rerun_and_two_are_bisected(visitor, lab):
    visitor.open("")
    visitor.follow(".finding td a")
    visitor.page.focus(".chart")
    for key in ("Home", "Enter", "End"):
        visitor.page.keyboard.press(key)
    rerun = started_by(visitor, "Rerun")
    assert lab.api.ended(rerun)["type"] == "COMPLETED"
    with Database(lab.home) as database:
        measured = database.query("SELECT backend, commit_sha FROM runs WHERE flow_run_id = $1", rerun)
    assert measured.values == [("rust", lab.shas[-1])]
    visitor.page.reload()
    visitor.text()
    assert f"at {lab.shas[4][:7]}" in lab.api.ended(started_by(visitor, "Bisect"))["message"]


def test_a_finding_is_rerun_in_turns_and_accepted(visitor, lab):
    visitor.open("")
    parameters = lab.api.get(f"/flow_runs/{(rerun := started_by(visitor, 'Rerun in turns'))}")["parameters"]
    assert (parameters["against"], parameters["ref"]) == tuple(lab.shas[3:5])
    assert lab.api.ended(rerun)["type"] == "COMPLETED"
    visitor.page.get_by_role("button", name="Accept").click()
    visitor.page.get_by_role("button", name="Confirm").click()
    expect(visitor.page.locator(".outcome")).to_contain_text("2 changes accepted", timeout=60_000)
    assert "accepted" in visitor.open("findings")
    assert not visitor.open("").count("Check <b>bounds</b>")
