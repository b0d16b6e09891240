"""The demo's samples in Chromium."""

import csv
import shlex
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest

from tests.dashboard.sites import LISTS, build, serving, visiting


@pytest.fixture(scope="module")
def index(demo):
    return build(demo.home, demo.folder / "pages" / "project")


@pytest.fixture(scope="module")
def address(demo):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("LOCK", "CACHE"):
            patch.setenv(f"BENCHHOUSE_{name}_DIR", str(demo.folder / name))
        with serving(demo.home) as address:
            yield address


@pytest.fixture
def written(page, index):
    with visiting(page, index.as_uri()) as visitor:
        yield visitor


@pytest.fixture
def live(page, address):
    with visiting(page, address) as visitor:
        yield visitor


@pytest.fixture(params=["live", "written"])
def visitor(request, page):
    return request.getfixturevalue(request.param)


@pytest.fixture
def rows(cli, demo):
    return lambda sql: cli("sql", sql, "--home", demo.home, "--format", "json").rows


def test_every_page_opens_under_a_sub_path_on_a_dark_phone(page, index):
    page.set_viewport_size({"width": 360, "height": 740})
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=index.parents[1])) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with visiting(page, f"http://127.0.0.1:{server.server_port}/project/index.html") as visitor:
            visitor.page.emulate_media(color_scheme="dark")
            visitor.assert_every_page_is_drawn()
            assert "Cause: SOFT_MAX" in visitor.open("changes")
            assert "41.00 tok/s → 38.98 tok/s" in visitor.follow("a:has-text('SOFT_MAX')")
        server.shutdown()


def test_a_regression_leads_to_its_op_its_flame_graph_and_its_timeline(visitor):
    visitor.open("")
    card = visitor.page.locator(".card", has_text="tg128").inner_text().replace("\u00a0", " ")
    assert all(part in card for part in ("−4.7%", "41.01 tok/s → 39.10 tok/s", "synthetic", "Cause: SOFT_MAX"))
    comparison = visitor.follow("a:has-text('SOFT_MAX')")
    assert "beyond the noise in 29 runs of history" in comparison
    assert "20.87 µs → 45.96 µs" in comparison
    # The commits stand beside the labels.
    assert visitor.page.inner_text("h1") == "cb91ce37 synthetic-before → 656412a9 synthetic-after"
    assert "adds +1." in visitor.page.locator(".flame div", has_text="SOFT_MAX").first.get_attribute("title")
    profile = visitor.follow("main a:text-is('profile')")
    assert all(part in profile for part in ("By layer", "layer 3", "thread 3 DMA", "bubble", "% idle"))
    visitor.page.locator(".flame div", has_text="layer 2").click()
    assert [name for name in visitor.page.locator(".flame div").all_inner_texts() if "layer" in name] == ["layer 2"]


def test_the_overview_loads_no_chart_library_and_no_series(written):
    asked = []
    written.page.on("request", lambda request: asked.append(request.url.rpartition("/")[2].partition("-")[0]))
    written.open("")
    assert sorted(asked) == ["app", "causes", "index.html", "overview", "standing", "style", "suspects"]


def test_a_search_is_kept_in_the_link_and_in_the_panels_sql(visitor, rows):
    visitor.open("series")
    visitor.sql_of("All series")
    visitor.page.fill("input", "2048 O")
    visitor.page.select_option("select[aria-label=suite]", "synthetic-nightly")
    found = ["attention/2048", "layer_norm/2048", "rope/2048", "softmax/2048"]
    assert [row["benchmark"] for row in rows(visitor.sql_of("All series"))] == found
    visitor.open(visitor.page.url.partition("#")[2].removeprefix("/"))
    assert visitor.page.locator("tbody a").all_inner_texts() == found
    assert "Nothing matches" in visitor.open("series?suite=gone")


def test_changes_are_found_by_their_cause(visitor, rows):
    visitor.open("changes?q=soft_max")
    assert visitor.page.locator("tbody td:first-child > a").all_inner_texts() == ["tg128"]
    assert [(row["benchmark"], row["cause"]) for row in rows(visitor.sql_of("Steps"))] == [("tg128", "SOFT_MAX")]


def test_a_point_leads_to_its_run(written, rows):
    (run,) = rows("SELECT run_id FROM history WHERE benchmark = 'tg128' AND position = 1")
    written.open("series?q=tg128")
    written.follow("tbody a")
    written.point_at_first_dot()
    written.page.mouse.down()
    written.page.mouse.up()
    assert written.page.url.endswith(f"run={run['run_id']}")
    assert run["run_id"] in written.follow("a:text-is('Run and log')")


def test_any_two_points_are_picked_by_keyboard_and_compared(live, rows):
    history = rows("FROM history WHERE benchmark = 'attention/2048' ORDER BY position")
    live.open(f"trend?id={history[0]['series_id']}")
    live.page.focus(".chart")
    for key in ("End", "ArrowLeft", "Enter", "Home", "ArrowRight", "ArrowRight"):
        live.page.keyboard.press(key)
    live.follow("a.button:has-text('Compare')")
    a, b = history[2], history[-2]
    assert live.page.inner_text("h1") == f"{a['commit_sha'][:8]} → {b['commit_sha'][:8]}"
    row = live.page.locator("tr", has_text="attention/2048").inner_text()
    assert f"{100 * b['value'] / a['value'] - 100:+.1f}%" in row


def test_two_commits_or_settings_are_chosen_and_compared(live, cli, demo):
    live.open("comparisons?suite=synthetic-nightly")
    live.page.select_option("select[aria-label=A]", index=40)
    a, b = (live.page.input_value(f"select[aria-label={side}]") for side in "AB")
    live.after(live.page.get_by_role("button", name="Compare").click)
    verdicts = [row["verdict"] for row in cli("compare", a, b, "--home", demo.home, "--format", "json").rows]
    assert live.page.locator(".tile b").all_inner_texts()[:2] == [str(verdicts.count(v)) for v in ("slower", "faster")]
    assert verdicts.count("slower") == 2
    live.open("comparisons?kind=setting&suite=synthetic-sweep")
    for side, name in (("A", "accelerator=cpu"), ("B", "accelerator=metal")):
        live.page.select_option(f"select[aria-label={side}]", label=name)
    live.after(live.page.get_by_role("button", name="Compare").click)
    assert live.page.inner_text("h1") == "accelerator=cpu → accelerator=metal"


def test_series_are_overlaid_as_they_are_or_relative_to_their_start(visitor, rows):
    visitor.open("series?q=tg128")
    visitor.follow("tbody a")
    assert "No other series differs" in visitor.follow("a:text-is('host')")
    visitor.page.fill("input[type=search]", "pp512")
    visitor.follow("a:text-is('Add')")
    assert visitor.page.locator(".role-legend-label").all_text_contents() == ["tg128", "pp512"]
    assert max(row["value"] for row in rows(visitor.sql_of("tg128"))) == pytest.approx(620, rel=0.02)
    assert "times its start" in visitor.after(lambda: visitor.page.select_option("select", "relative"))
    assert min(row["value"] for row in rows(visitor.sql_of("tg128"))) == pytest.approx(0.95, abs=0.01)


def test_back_finds_the_place_in_a_list(visitor):
    page = visitor.page
    visitor.open("runs")
    page.get_by_role("button", name="Show more").click()
    link = page.locator("tbody a").nth(70)
    link.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    assert "About this run" in visitor.after(link.click)
    visitor.after(page.go_back)
    assert page.evaluate("scrollY") == top > 2000


def test_a_run_is_found_by_the_start_of_its_id(visitor, rows):
    (run,) = rows("FROM runs WHERE label = 'synthetic-after'")
    assert run["run_id"] in visitor.open(f"run?id={run['run_id'][:6]}")
    assert "Profile of synthetic-after" in visitor.open(f"profile?id={run['run_id'][:8]}")


def test_the_crossover_is_marked(visitor, rows):
    crossovers = [curve["crossover_elements"] for curve in rows("FROM break_even")]
    visitor.open("break-even")
    marked = visitor.page.locator(".chart text", has_text="≈").all_text_contents()
    assert len(crossovers) == 4
    assert sorted(marked) == sorted(f"≈ {float(f'{size:.3g}'):,.0f}" for size in crossovers)


def test_a_panels_sql_opens_in_the_console_and_gives_its_rows(live):
    live.open("")
    cards = live.page.locator("section", has_text="What got slower").locator(".card h3").all_inner_texts()
    live.sql_of("What got slower")
    live.follow("a:text-is('Open in the console')")
    column = live.page.locator(".result th").all_inner_texts().index("benchmark") + 1
    assert live.page.locator(f".result td:nth-child({column})").all_inner_texts() == cards


def test_the_console_shows_a_table_a_chart_a_file_and_its_errors(live):
    page, query = (
        live.page,
        "SELECT position, value, benchmark, '=1+1' AS text FROM history WHERE suite LIKE '%hexagon'",
    )
    live.open("sql")
    page.locator("summary", has_text="findings").click()
    assert "The first bad commit" in page.locator("li", has_text="commit_sha").inner_text()
    page.fill("textarea", query)
    assert "62 rows" in live.after(lambda: page.press("textarea", "Control+Enter"))
    for key, choice in (("view", "chart"), ("by", "benchmark")):
        page.select_option(f"select[aria-label={key}]", choice)
    live.open(page.url.partition("#")[2].removeprefix("/"))
    assert sorted(page.locator(".role-legend-label").all_text_contents()) == ["pp512", "tg128"]
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    saved = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert (len(saved), saved[0]["text"]) == (62, "'=1+1")
    assert "read-only" in live.open(f"sql?q={quote('DROP VIEW runs')}")
    assert "18446744073709551615" in live.open(f"sql?q={quote('SELECT (2::HUGEINT << 63) - 1')}")


def test_the_commands_that_pages_offer_run(written, cli, demo, rows):
    offered = []
    a, b = (row["commit_sha"][:9] for row in rows("FROM history WHERE benchmark = 'tg128' ORDER BY position LIMIT 2"))
    for start, link in (("", "a:has-text('SOFT_MAX')"), ("profiles", "tbody a"), ("sweeps", "tbody a")):
        written.open(start)
        written.follow(link)
        offered += written.page.locator(".command").all_inner_texts()
    for route in ("speedup", f"compare?a={a}&b={b}"):
        written.open(route)
        offered += written.page.locator(".command").all_inner_texts()
    commands = [shlex.split(text)[1:] for text in offered if "--serve" not in text]
    assert {words[0] for words in commands} == {"compare", "profile", "speedup", "sweep"}
    assert ["compare", a, b] in commands
    assert [words for words in commands if cli(*words, "--home", demo.home).code] == []


def test_a_link_to_what_is_not_there_says_so(visitor):
    for route, live, written in [
        ("compare?a=v1&b=x y", 'no run matches "', "benchhouse compare v1 'x y'"),
        ("profile?id=abcd", "no ok run with the id abcd", "benchhouse profile abcd"),
        ("trend?id=constructor", "no such series", "no such series"),
        ("run?id=__proto__", "no such run", "no such run"),
        ("nowhere", "no such page", "no such page"),
    ]:
        assert (live if visitor.is_live else written) in visitor.open(route)


def test_an_empty_warehouse_says_what_to_do(visit):
    visitor = visit()
    texts = [visitor.text() for _ in visitor.tour()]
    assert "benchhouse demo" in texts[0] and "benchhouse ingest FILE" in texts[0]
    assert len(texts) == len(LISTS) and not [text for text in texts if "cannot be shown" in text or "Error" in text]
