"""Reads a written site, from its files or through a browser."""

import html
import json
import re
from contextlib import contextmanager

from warehouse.reports.dashboard import build_site
from warehouse.reports.dashboard.site import DATA_PREFIX, FILES
from warehouse.store.database import Database

LISTS = ("", "changes", "series", "comparisons", "profiles", "speedup", "break-even", "runs")


def build(home, out, **options):
    with Database(home) as database:
        return build_site(database, out, **{"logs": True} | options)


def contents(index):
    return json.loads(html.unescape(re.search('data-contents="([^"]*)"', index.read_text())[1]))


def data(index, name):
    return json.loads((index.parent / FILES / name).read_text().removeprefix(DATA_PREFIX))


def reachable(index):
    """The names of all data files that the index leads to. A missing one raises."""
    names, waiting = set(), [json.dumps(contents(index) | {"charts": None})]
    while waiting:
        for name in set(re.findall(r"[a-z]+-[0-9a-f]{20}\.js", waiting.pop())) - names:
            names.add(name)
            waiting.append((index.parent / FILES / name).read_text())
    return names


def all_text(index):
    return "".join(path.read_text() for path in index.parent.rglob("*.*") if not path.name.startswith("charts-"))


def rows(panel):
    return [dict(zip(panel["columns"], row, strict=True)) for row in zip(*panel["columns"].values(), strict=True)]


class Visitor:
    def __init__(self, page, address):
        self.page, self.address = page, address

    def open(self, route):
        """Loads the page afresh, as a shared link does, and gives its text."""
        self.page.goto("about:blank")
        self.page.goto(f"{self.address}#/{route.removeprefix('#/')}")
        return self.text()

    def follow(self, selector):
        return self.open(self.page.locator(selector).first.get_attribute("href"))

    def point_at_first_dot(self):
        box = self.page.locator(".chart .mark-symbol path").first.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=2)

    def text(self):
        self.page.wait_for_selector("main[aria-busy=false]")
        return self.page.inner_text("main").replace("\u00a0", " ")

    def tour(self):
        """Yields the route of every list, and of the first page of each other kind that a list leads to."""
        others = {}
        for route in LISTS:
            self.open(route)
            for href in self.page.eval_on_selector_all("main a", "all => all.map(a => a.getAttribute('href'))"):
                if href.startswith("#/") and (kind := href[2:].partition("?")[0]) not in LISTS:
                    others.setdefault(kind, href[2:])
            yield route
        for route in others.values():
            self.open(route)
            yield route


@contextmanager
def visiting(page, address):
    """Fails on anything in the console, and on a request beyond the site."""
    complaints, folder = [], address.removesuffix("index.html")
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("dialog", lambda dialog: (complaints.append("a script ran"), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(folder) or complaints.append(request.url))
    yield Visitor(page, address)
    assert complaints == []
