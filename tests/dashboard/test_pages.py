"""The demo's site in Chromium."""

import shlex
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.dashboard.sites import LISTS, build, visiting

CLIPPED = "all => all.filter(table => table.offsetWidth > table.parentNode.clientWidth).map(table => table.innerText)"


@pytest.fixture
def visitor(page, demo):
    with visiting(page, demo.index.as_uri()) as visitor:
        yield visitor


@pytest.fixture
def served(demo):
    """The site under a sub-path, as GitHub Pages has it."""
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=demo.index.parents[1])
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/project/index.html"
        server.shutdown()


def assert_every_page_is_drawn(visitor):
    kinds = set()
    for route in visitor.tour():
        kinds.add(route.partition("?")[0])
        text = visitor.text()
        assert not [word for word in ("cannot be shown", "undefined", "NaN", "null", "[object") if word in text], route
        assert visitor.page.locator("button.sql").count(), route
        assert visitor.page.locator(".chart").count() == visitor.page.locator(".chart svg").count(), route
        assert visitor.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), route
        assert not visitor.page.eval_on_selector_all("table", CLIPPED), route
    assert kinds == {*LISTS, "trend", "compare", "profile", "run"}


def test_every_page_opens_from_a_file(visitor):
    assert_every_page_is_drawn(visitor)


def test_every_page_opens_under_a_sub_path_on_a_dark_phone(page, served):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    with visiting(page, served) as visitor:
        assert_every_page_is_drawn(visitor)


def test_a_regression_leads_to_its_op_and_its_timeline(visitor):
    visitor.open("")
    card = visitor.page.locator(".card", has_text="tg128").inner_text().replace("\u00a0", " ")
    assert all(part in card for part in ("−4.7%", "41.01 tok/s → 39.10 tok/s", "synthetic", "Cause: SOFT_MAX"))
    comparison = visitor.follow("a:has-text('SOFT_MAX')")
    assert "beyond the noise in 29 runs of history" in comparison
    assert "20.87 µs → 45.96 µs" in comparison
    profile = visitor.follow("main a:text-is('profile')")
    assert all(part in profile for part in ("thread 3 DMA", "bubble", "% idle"))


def test_the_overview_loads_no_chart_library_and_no_series(visitor):
    asked = []
    visitor.page.on("request", lambda request: asked.append(request.url.rpartition("/")[2].partition("-")[0]))
    visitor.open("")
    assert sorted(asked) == ["app", "comparisons", "index.html", "overview", "style"]


def test_a_search_is_kept_in_the_link(visitor):
    visitor.open("series")
    visitor.page.fill("input", "ROPE 2048")
    visitor.page.select_option("select[aria-label=suite]", "synthetic-nightly")
    visitor.open(visitor.page.url.partition("#")[2].removeprefix("/"))
    assert visitor.page.locator("tbody a").all_inner_texts() == ["rope/2048"]
    assert "Nothing matches" in visitor.open("series?suite=gone")


def test_a_point_leads_to_its_run(visitor, cli, demo):
    oldest = "SELECT run_id FROM history WHERE benchmark = 'tg128' AND position = 1"
    (run,) = cli("sql", oldest, "--home", demo.home, "--format", "json").rows
    visitor.open("series?q=tg128")
    visitor.follow("tbody a")
    visitor.point_at_first_dot()
    visitor.page.mouse.down()
    visitor.page.mouse.up()
    assert visitor.page.url.endswith(f"run={run['run_id']}")
    assert run["run_id"] in visitor.follow("a:text-is('Run and log')")


def test_a_failed_run_shows_its_log(visitor):
    visitor.open("runs?status=failed")
    visitor.follow("tbody a")
    assert visitor.page.inner_text("pre.log") == "adb: no devices/emulators found"


def test_the_crossover_is_marked(visitor, cli, demo):
    curves = cli("sql", "FROM break_even", "--home", demo.home, "--format", "json").rows
    visitor.open("break-even")
    marked = visitor.page.locator(".chart text", has_text="≈").all_text_contents()
    assert len(curves) == 4
    crossovers = [curve["crossover_elements"] for curve in curves]
    assert sorted(marked) == sorted(f"≈ {float(f'{size:.3g}'):,.0f}" for size in crossovers)


def test_the_sql_on_a_page_runs_as_it_is_shown(visitor, cli, demo):
    visitor.open("")
    visitor.page.locator("section", has_text="What got slower").locator("button.sql").click()
    shown = cli("sql", visitor.page.inner_text("pre.sql"), "--home", demo.home, "--format", "json").rows
    assert [row["benchmark"] for row in shown] == visitor.page.locator(".card h3").all_inner_texts()


def test_the_commands_that_pages_offer_run(visitor, cli, demo):
    offered = []
    for start, link in (("", "a:has-text('SOFT_MAX')"), ("profiles", "tbody a"), ("", "a:text-is('Speedup')")):
        visitor.open(start)
        visitor.follow(link)
        offered += [shlex.split(text)[1:] for text in visitor.page.locator(".command").all_inner_texts()]
    assert {words[0] for words in offered} == {"compare", "profile", "speedup"}
    assert [words for words in offered if cli(*words, "--home", demo.home).code] == []


@pytest.mark.parametrize(
    ("route", "answer"),
    [
        ("compare?a=v1&b=x y", "benchhouse compare v1 'x y'"),
        ("profile?id=abcd", "benchhouse profile abcd"),
        ("trend?id=constructor", "not in the site"),
        ("run?id=__proto__", "not in the site"),
        ("nowhere", "no such page"),
    ],
)
def test_a_link_to_what_is_not_there_says_so(visitor, route, answer):
    assert answer in visitor.open(route)


def test_an_empty_warehouse_says_what_to_do(page, home, tmp_path):
    with visiting(page, build(home, tmp_path).as_uri()) as visitor:
        texts = [visitor.text() for _ in visitor.tour()]
    assert "benchhouse demo" in texts[0] and "benchhouse ingest FILE" in texts[0]
    assert len(texts) == len(LISTS) and not [text for text in texts if "cannot be shown" in text]
