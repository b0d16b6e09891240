"""Writes and serves the dashboard, and reads it: from its files, from its answers, or through a browser."""

import json
import re
from contextlib import contextmanager

import httpx

from flows.lab.dashboard.app import Live
from flows.lab.dashboard.guard import OWN_PAGE_HEADER
from flows.lab.dashboard.server import listening, served
from warehouse.loading.sources import keep
from warehouse.readers.input.source import Source
from warehouse.reports.dashboard.asking import Asking, for_questions
from warehouse.reports.dashboard.page import Settings, contents_of
from warehouse.reports.dashboard.questions import answers
from warehouse.reports.dashboard.site import DATA_PREFIX, write_site
from warehouse.store.database import Database
from warehouse.store.landing import Landing

LISTS = ("", "findings", "changes", "series", "comparisons", "profiles", "sweeps", "speedup", "break-even", "runs")
LOGIN = ("admin", "open-sesame")
CLIPPED = "all => all.filter(table => table.offsetWidth > table.parentNode.clientWidth).map(table => table.innerText)"


def build(home, out, **settings):
    with Database(home) as database:
        return write_site(database, out, Settings(**{"has_logs": True} | settings))


@contextmanager
def serving(home, settings=None, **options):
    live = Live(str(home), settings or Settings(has_logs=True), **options)
    with served(live, listening("127.0.0.1", 0, or_any=False), ":".join(LOGIN)) as address:
        yield address


def client_of(address):
    """Asks as the dashboard's own page does."""
    return httpx.Client(base_url=address, auth=LOGIN, headers={OWN_PAGE_HEADER: "1"}, trust_env=False, timeout=120)


def ask(home, question, *key):
    with for_questions(Database(home)) as database:
        ((_, answer),) = answers(Asking(database, logs=True), question, [key])
    return answer


def keep_log(home, run_id, text):
    with Landing(home) as landing:
        keep(landing, run_id, "log", "run.log", {"": Source.pasted(text)})
        landing.commit()


def reachable(index):
    """The addresses of all data files that the index leads to. A missing one raises."""
    names, waiting = set(), [json.dumps(contents_of(index.read_text())["questions"])]
    while waiting:
        for name in set(re.findall(r"benchhouse-files/[a-z]+-[0-9a-f]{20}\.js", waiting.pop())) - names:
            names.add(name)
            waiting.append((index.parent / name).read_text())
    return names


def written_keys(index, question):
    text = (index.parent / contents_of(index.read_text())["questions"][question]).read_text()
    found = json.loads(text.removeprefix(DATA_PREFIX))
    return {key for keys in found["files"].values() for key in keys} if "files" in found else set(found["answers"])


def all_text(index):
    return "".join(path.read_text() for path in index.parent.rglob("*.*") if not path.name.startswith("charts-"))


class Visitor:
    def __init__(self, page, address):
        self.page, self.address, self.is_live = page, address, address.endswith("/")

    def open(self, route):
        """Loads the page afresh, as a shared link does, and gives its text."""
        self.page.goto("about:blank")
        self.page.goto(f"{self.address}#/{route.removeprefix('#/')}")
        return self.text()

    def follow(self, selector):
        return self.open(self.page.locator(selector).first.get_attribute("href"))

    def after(self, act):
        """The text of the page that an action leads to, without loading anything afresh."""
        self.page.evaluate("document.querySelector('main').ariaBusy = 'true'")
        act()
        return self.text()

    def point_at_first_dot(self):
        box = self.page.locator(".chart .mark-symbol path").first.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=2)

    def text(self):
        self.page.wait_for_selector("main[aria-busy=false]")
        return self.page.inner_text("main").replace("\u00a0", " ")

    def sql_of(self, title):
        section = self.page.locator("section", has=self.page.locator("h2", has_text=title))
        if not section.locator("pre.sql").count():
            section.locator("button.sql").click()
        return section.locator("pre.sql").inner_text()

    def tour(self):
        """Yields the route of every list, and of the first page of each other kind that they lead to."""
        routes, kinds = list(LISTS), set(LISTS)
        for route in routes:
            self.open(route)
            for href in self.page.eval_on_selector_all("main a", "all => all.map(a => a.getAttribute('href'))"):
                if href.startswith("#/") and (kind := href[2:].partition("?")[0]) not in kinds:
                    kinds.add(kind)
                    routes.append(href[2:])
            yield route

    def assert_every_page_is_drawn(self):
        kinds = set()
        for route in self.tour():
            kinds.add(route.partition("?")[0])
            text, page = self.text(), self.page
            faults = ("cannot be shown", "not in the site", "undefined", "NaN", "null", "[object")
            assert not [word for word in faults if word in text], (route, text)
            assert not page.locator("[role=alert]").count(), (route, text)
            assert page.locator("button.sql").count() or "There are no findings" in text, route
            assert page.locator(".chart").count() == page.locator(".chart svg").count(), route
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), route
            assert not page.eval_on_selector_all("table", CLIPPED), route
        assert kinds == {*LISTS, "trend", "overlay", "compare", "profile", "sweep", "run"}


@contextmanager
def visiting(page, address, login=LOGIN):
    """Fails on a script's error or warning, and on a request beyond the site."""
    complaints, folder = [], address.removesuffix("index.html")
    with page.context.browser.new_context(
        viewport=page.viewport_size, http_credentials=dict(zip(("username", "password"), login, strict=True))
    ) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        # The browser itself reports each request that the server refuses or holds back.
        page.on(
            "console", lambda message: re.search("status of (400|503)", message.text) or complaints.append(message.text)
        )
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("dialog", lambda dialog: (complaints.append("a script ran"), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(folder) or complaints.append(request.url))
        yield Visitor(page, address)
    assert complaints == [], complaints
