"""Unusual warehouses in Chromium: awkward names, many steps, and more than a written site holds."""

import json
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from playwright.sync_api import expect

from benchhouse.demo.synthetic import hexagon_log, size_sweep
from tests.dashboard.sites import build, keep_log, visiting
from tests.profiles.test_torch_trace import event, trace
from tests.verdicts.landing import case
from warehouse.readers.records import Case, Metric
from warehouse.reports.dashboard import site, snapshot
from warehouse.reports.dashboard.questions import profiles, runs

AWKWARD = """</script><script>alert(1)</script><img src=x onerror=alert(1)>a|b"c'$d\\"""


def test_users_text_stays_text(visit, lab, cli, home, tmp_path):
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
    visitor = visit()
    page = visitor.page
    for route in visitor.tour():
        assert AWKWARD in visitor.text() or route in ("findings", "speedup"), route
        assert not page.locator("[role=alert]").count(), visitor.text()
        for button in page.locator("button.sql").all():
            button.click()
        assert not page.locator("body img, main script").count(), route
    assert f"__proto__={AWKWARD}1" in visitor.open("series?backend=pytorch")
    page.fill("input", "c'$d\\1 size=64")
    assert (
        len(cli("sql", visitor.sql_of("All series"), "--format", "json").rows) == page.locator("tbody tr").count() == 1
    )
    visitor.follow("tbody a")
    assert page.locator(".chart text", has_text="</script>").count()
    visitor.point_at_first_dot()
    assert f"commit {AWKWARD}0" in page.inner_text("#tip")
    visitor.open(f"run?id={failed}")
    assert page.inner_text("pre.log") == AWKWARD


def test_links_to_prefect_and_the_forge_keep_what_they_are_given_as_text(page, lab, home, tmp_path):
    run = lab.run(1, suite="kernels", flow_run_id="</a>", commit_sha="../x")
    lab.land()
    links = {"prefect_url": "http://127.0.0.1:4200", "forges": {"kernels": "https://example.org/k/commit/"}}
    with visiting(page, build(home, tmp_path, **links).as_uri()) as visitor:
        visitor.open(f"run?id={run}")
        assert visitor.page.eval_on_selector_all("main a[rel]", "all => all.map(a => a.href)") == [
            "http://127.0.0.1:4200/runs/flow-run/%3C%2Fa%3E",
            "https://example.org/k/commit/..%2Fx",
        ]


def test_a_count_opens_a_list_of_as_many(visit, lab):
    for depth in range(12):
        level = (1 + (depth >= 8)) * (1 + depth % 3 / 100)
        metrics = [Metric(value=level, estimator="mean"), Metric("memory", "B", value=level, estimator="mean")]
        lab.commit(depth, Case("one", metrics), Case("two", metrics), case("flat", 1 + depth % 3 / 100))
    lab.land()
    visitor = visit()
    visitor.open("")
    visitor.follow("a:text-is('2 slower at this commit')")
    assert visitor.page.locator("tbody tr").count() == 2
    visitor.follow("tbody a:text-is('Compare')")
    assert visitor.page.inner_text(".tile.slower b") == "2"
    visitor.follow(".tile.slower")
    assert visitor.page.locator("tbody tr").count() == 2


def test_every_slowdown_of_a_backend_has_its_evidence(visit, lab):
    for depth in range(36):
        lab.commit(depth, *(case(f"b{n}", (1 + (depth >= 6 * n)) * (1 + depth % 3 / 100)) for n in range(1, 6)))
    lab.land()
    visitor = visit()
    visitor.open("changes")
    for href in visitor.page.eval_on_selector_all("td.last a", "all => all.map(a => a.getAttribute('href'))"):
        visitor.open(href)
        assert visitor.page.inner_text(".tile.slower b") == "1"
    assert visitor.page.inner_text("h1") == "c5 → c6"


def test_nights_at_one_commit_are_points_of_their_own(page, lab, sql, home, tmp_path):
    nights = [lab.commit(1, value) for value in (1, 1.1, 1.2)]
    lab.land()
    with visiting(page, build(home, tmp_path).as_uri()) as visitor:
        visitor.open(f"trend?id={sql('FROM results')[0]['series_id']}")
        assert f"a={nights[1]}&b={nights[2]}" in visitor.page.get_attribute("a.button:has-text('Compare')", "href")


def test_a_link_to_a_series_outlives_its_id(visit, lab, sql):
    params = {"threads": "4", "batch": "8", "model": "7B"}
    lab.commit(2, case("tg128", 1, params | {"poll": "50"}))
    lab.land()
    (linked,) = sql("SELECT series_id FROM history")
    lab.commit(1, case("tg128", 1, params))
    lab.land()
    assert linked not in sql("SELECT series_id FROM history")
    assert "2 runs" in visit().open(f"trend?id={linked['series_id']}")


def test_a_phone_shows_what_tells_long_names_apart(page, lab, home, tmp_path):
    shared = {f"a_long_setting_{number}": "the same in all" for number in range(20)}
    lab.run(*(case("tg128", 1, shared | {"z_threads": str(threads)}) for threads in (4, 8)))
    lab.land()
    page.set_viewport_size({"width": 360, "height": 740})
    with visiting(page, build(home, tmp_path).as_uri()) as visitor:
        visitor.open("series")
        assert visitor.page.locator("tbody a").all_inner_texts() == ["tg128 [z_threads=4]", "tg128 [z_threads=8]"]


def test_a_failed_runs_log_opens_at_its_error(page, lab, home, tmp_path):
    run = lab.run(status="failed")
    lab.land()
    keep_log(home, run, "compiling\n" * 900 + "error[E0308]: mismatched types\n" + "cleaning up, 0 errors\n" * 200)
    with visiting(page, build(home, tmp_path).as_uri()) as visitor:
        visitor.open(f"run?id={run}")
        expect(visitor.page.locator("pre.log mark")).to_have_text("error[E0308]: mismatched types")
        expect(visitor.page.locator("pre.log mark")).to_be_in_viewport()


def test_back_undoes_one_choice_of_a_speedup(visit, lab):
    for backend, seconds in (("pytorch", 8), ("go", 4), ("rust", 2), ("zig", 1)):
        lab.run(seconds, backend=backend)
    lab.land()
    visitor = visit()
    visitor.open("speedup")
    for name in ("go", "rust"):
        visitor.after(partial(visitor.page.select_option, "select[aria-label=of]", f"adhoc/pytorch/{name}"))
    assert visitor.after(visitor.page.go_back).startswith("go against pytorch")
    assert visitor.after(visitor.page.go_back).startswith("zig against pytorch")


def test_what_a_written_site_leaves_out_is_stated_with_its_command(page, lab, cli, home, tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot, "MOST", snapshot.MOST | {"details": 3, "profile": 1})
    monkeypatch.setattr(site, "MOST_ROWS", 2)
    monkeypatch.setattr(site, "FILE_SIZE", 500)
    monkeypatch.setattr(runs, "LOG_BYTES", 8)
    monkeypatch.setattr(profiles, "STRETCHES_AN_OP", 5)
    run_ids = [lab.commit(depth, *(case(name, 1 + depth % 2 / 100) for name in "abc")) for depth in range(9)]
    lab.land()
    keep_log(home, run_ids[-1], "the start\nthe end\n")
    for seed in (1, 2):
        (tmp_path / f"{seed}.log").write_text(hexagon_log(seed, {}))
    cli("ingest", "1.log", "2.log")
    with visiting(page, build(home, tmp_path / "site").as_uri()) as visitor:
        assert f"""sql "FROM results WHERE run_id = '{run_ids[0]}'\"""" in visitor.open(f"run?id={run_ids[0]}")
        newest = visitor.open(f"run?id={run_ids[-1]}")
        assert f"the end of 18.00 B. The whole log: benchhouse log {run_ids[-1]}" in newest
        assert "A written site has the first 2." in newest
        assert visitor.page.inner_text("pre.log") == "the end"
        assert "9 runs" in visitor.follow("tbody a")
        assert "the first 2 rows. All: benchhouse compare" in visitor.follow("a.button:has-text('Compare')")
        visitor.open("profiles")
        assert "This profile is not in the site" in visitor.follow("tbody tr:last-child a")
        visitor.open("profiles")
        profile = visitor.follow("tbody a")
        assert "the first 2 rows. All: benchhouse profile" in profile and "Only the first 5 of 24 spans" in profile


def test_a_profile_names_its_file_its_doubts_and_what_a_share_is_of(page, cli, home, tmp_path):
    Path("cut.log").write_text(hexagon_log(1, {}).replace("usec ", "usec ?", 1))
    Path(trace(event("aten::mm", 0, 20), event("gemm", 30, 100, "kernel", 7, device=0))).rename("step.json")
    cut, _ = cli("ingest", tmp_path / "cut.log", "step.json", "--format", "json").rows
    with visiting(page, build(home, tmp_path / "site").as_uri()) as visitor:
        visitor.open("profiles")
        assert "skipped" not in visitor.follow("a:text-is('step.json')")
        shares = visitor.page.locator("section", has_text="By shape").locator("tbody td:last-child").all_inner_texts()
        assert shares == ["100%\nGPU kernels", "100%\nHost ops"]
        visitor.open("profiles")
        assert "these figures may be incomplete" in visitor.follow("a:text-is('cut.log')")
        assert "cut.log:" in visitor.follow(".warning a") and cut["run_id"] in visitor.page.url


def test_a_suite_stops_reporting_by_the_readers_clock(page, lab, home, tmp_path):
    now = datetime.now(UTC)
    for days in range(8):
        lab.run(0, started_at=now - timedelta(days=days), suite="nightly")
        lab.run(-1, started_at=now - timedelta(days=90, minutes=days), suite="one-afternoon")
    lab.land()
    with visiting(page, build(home, tmp_path).as_uri()) as visitor:
        for route in visitor.tour():
            assert "NaN" not in visitor.page.inner_html("main"), route
        assert "stopped\n" not in visitor.open("")
        visitor.page.clock.set_fixed_time(now + timedelta(days=3))
        visitor.open("")
        (stopped,) = visitor.page.locator("tr", has_text="stopped").all_inner_texts()
        assert "nightly" in stopped and "3 days ago" in stopped


def test_a_page_that_outlived_its_files_asks_for_a_reload(page, home, tmp_path):
    index = build(home, tmp_path)
    next(tmp_path.rglob("overview-*.js")).unlink()
    page.goto(index.as_uri())
    assert "written anew" in page.inner_text("main[aria-busy=false]")
