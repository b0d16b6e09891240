"""Unusual warehouses in Chromium: awkward names, and more than the site holds."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchhouse.demo.synthetic import hexagon_log, size_sweep
from tests.dashboard.sites import build, visiting
from tests.profiles.test_torch_trace import event, trace
from tests.verdicts.landing import case
from warehouse.loading.sources import keep
from warehouse.readers.input.source import Source
from warehouse.reports.dashboard import profiles, runs, series
from warehouse.store.landing import Landing

AWKWARD = """</script><script>alert(1)</script><img src=x onerror=alert(1)>a|b"c'$d\\"""


def keep_log(home, run_id, text):
    with Landing(home) as landing:
        keep(landing, run_id, "log", "run.log", {"": Source.pasted(text)})
        landing.commit()


def test_users_text_stays_text(page, lab, cli, home, tmp_path):
    fields = dict.fromkeys(("suite", "host", "branch", "baseline_branch", "flow_run_id"), AWKWARD)
    for depth in range(12):
        value = (1 if depth < 8 else 2) + depth % 3 / 100
        cases = [case(AWKWARD, value, {"size": size, "__proto__": f"{AWKWARD}{n}"}) for size in (8, 64) for n in (1, 2)]
        for backend in ("pytorch", AWKWARD):
            lab.commit(depth, *cases, backend=backend, commit_sha=f"{AWKWARD}{depth}", label=AWKWARD, **fields)
    failed = lab.run(status="failed", error=AWKWARD, tags={AWKWARD: AWKWARD}, **fields)
    lab.land()
    keep_log(home, failed, AWKWARD)
    in_json = json.dumps(AWKWARD)[1:-1]
    (tmp_path / "sweep.jsonl").write_text(size_sweep().replace("softmax", in_json).replace("npu", in_json))
    (tmp_path / "ops.log").write_text(hexagon_log(1, {}).replace("blk.", "<img src=x onerror=alert(1)>"))
    assert cli("ingest", "sweep.jsonl", "ops.log", "--label", AWKWARD).code == 0
    with visiting(page, build(home, tmp_path / "site", prefect_url="http://127.0.0.1:4200/api").as_uri()) as visitor:
        for route in visitor.tour():
            assert AWKWARD in visitor.text(), route
            for button in page.locator("button.sql").all():
                button.click()
            assert not page.locator("body img, main script").count(), route
        assert f"__proto__={AWKWARD}1" in visitor.open("series?backend=pytorch")
        visitor.follow("tbody a")
        assert page.locator(".chart text", has_text="</script>").count()
        visitor.point_at_first_dot()
        assert f"commit {AWKWARD}0" in page.inner_text("#tip")
        flow_run = page.get_attribute("a:has-text('Prefect')", "href")
        assert flow_run.startswith("http://127.0.0.1:4200/runs/flow-run/%3C%2Fscript%3E")
        visitor.open(f"run?id={failed}")
        assert page.inner_text("pre.log") == AWKWARD


def test_what_is_left_out_is_stated_with_its_command(page, lab, cli, home, tmp_path, monkeypatch):
    for module, limits in (
        (series, {"NEWEST_POINTS": 6}),
        (runs, {"NEWEST_LISTED": 3, "NEWEST_DETAILED": 3, "LOG_BYTES": 8}),
        (profiles, {"MOST": 1, "GROUPS": 2, "STRETCHES_AN_OP": 5}),
    ):
        for name, limit in limits.items():
            monkeypatch.setattr(module, name, limit)
    run_ids = [lab.commit(depth, 1 + depth % 2 / 100) for depth in range(9)]
    lab.land()
    keep_log(home, run_ids[-1], "the start\nthe end\n")
    for seed in (1, 2):
        (tmp_path / f"{seed}.log").write_text(hexagon_log(seed, {}))
    cli("ingest", "1.log", "2.log")
    with visiting(page, build(home, tmp_path / "site").as_uri()) as visitor:
        assert "The newest 3 of 11. All: benchhouse runs" in visitor.open("runs")
        assert f"""sql "FROM results WHERE run_id = '{run_ids[0]}'\"""" in visitor.open(f"run?id={run_ids[0]}")
        assert f"the end of 18.00 B. The whole log: benchhouse log {run_ids[-1]}" in visitor.open(
            f"run?id={run_ids[-1]}"
        )
        assert page.inner_text("pre.log") == "the end"
        assert "Of 9 runs, these are the newest 6" in visitor.follow("tbody a")
        assert "1 of 2: the newest" in visitor.open("profiles")
        profile = visitor.follow("tbody a")
        assert "The 2 longest of 7 groups" in profile and "Only the first 5 of 24 spans" in profile


def test_a_profile_names_its_file_its_doubts_and_what_a_share_is_of(page, cli, home, tmp_path):
    Path("cut.log").write_text(hexagon_log(1, {}).replace("usec ", "usec ?", 1))
    Path(trace(event("aten::mm", 0, 20), event("gemm", 30, 100, "kernel", 7, device=0))).rename("step.json")
    cut, _ = cli("ingest", tmp_path / "cut.log", "step.json", "--format", "json").rows
    with visiting(page, build(home, tmp_path / "site").as_uri()) as visitor:
        visitor.open("profiles")
        assert "skipped" not in visitor.follow("a:text-is('step.json')")
        shares = page.locator("section", has_text="By shape").locator("tbody td:last-child").all_inner_texts()
        assert shares == ["100%\nGPU kernels", "100%\nHost ops"]
        visitor.open("profiles")
        assert "these figures may be incomplete" in visitor.follow("a:text-is('cut.log')")
        assert "cut.log:" in visitor.follow(".warning a") and cut["run_id"] in page.url


def test_a_suite_stops_reporting_by_the_readers_clock(page, lab, home, tmp_path):
    now = datetime.now(UTC)
    for days in range(8):
        lab.run(0, started_at=now - timedelta(days=days), suite="nightly")
        lab.run(-1, started_at=now - timedelta(days=90, minutes=days), suite="one-afternoon")
    lab.land()
    with visiting(page, build(home, tmp_path).as_uri()) as visitor:
        for route in visitor.tour():
            assert "NaN" not in page.inner_html("main"), route
        assert "stopped\n" not in visitor.open("")
        page.clock.set_fixed_time(now + timedelta(days=3))
        visitor.open("")
        (stopped,) = page.locator("tr", has_text="stopped").all_inner_texts()
        assert "nightly" in stopped and "3 days ago" in stopped


def test_a_page_that_outlived_its_files_asks_for_a_reload(page, home, tmp_path):
    index = build(home, tmp_path)
    next(tmp_path.rglob("overview-*.js")).unlink()
    page.goto(index.as_uri())
    assert "written anew" in page.inner_text("main[aria-busy=false]")
