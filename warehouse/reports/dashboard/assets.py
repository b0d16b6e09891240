"""The page itself: its HTML, style and scripts, and the chart library."""

import html
import json
import re
import time
from functools import cache
from importlib.metadata import version
from pathlib import Path
from string import Template
from typing import Any

from warehouse.errors import InputError
from warehouse.reports.dashboard.site import FILES, MARK, Site, digest
from warehouse.store.querying import catalog

_HERE = Path(__file__).parent
_WEB = _HERE / "web"


@cache
def code_stamp() -> str:
    """Changes with the code that computes a page's figures, so that an upgrade rebuilds them all."""
    sources = [*_HERE.glob("*.py"), *(_HERE.parents[1] / "analysis").glob("*.py"), *catalog.definitions().values()]
    return digest(version("benchhouse") + version("duckdb") + _joined(sorted(sources)))


def checked_url(prefect_url: str | None) -> str | None:
    if prefect_url is not None and not re.fullmatch(r"https?://\S+", prefect_url):
        raise InputError(
            f"{prefect_url!r} is not the address of a Prefect UI", remedy="Write it like http://127.0.0.1:4200."
        )
    return prefect_url and prefect_url.rstrip("/").removesuffix("/api")


def index_page(site: Site, contents: dict[str, Any]) -> str:
    charts = site.once(lambda: site.add("charts", _chart_library()), "charts", version("vl-convert-python"))
    # A browser refuses modules under file://, so the scripts become one, and share a scope.
    scripts = [*sorted(_WEB.glob("*.js")), *sorted(_WEB.glob("pages/*.js"))]
    script = f'(() => {{\n"use strict";\n{_joined(scripts)}\nstart();\n}})();\n'
    style = _joined(sorted(_WEB.glob("*.css")))
    return Template((_WEB / "index.html").read_text(encoding="utf-8")).substitute(
        mark=MARK,
        style=f"{FILES}/{site.add('style', style, 'css')}",
        script=f"{FILES}/{site.add('app', script)}",
        contents=html.escape(json.dumps(contents | {"folder": FILES, "charts": charts, "built_at": int(time.time())})),
    )


def _joined(paths: list[Path]) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


@cache
def _chart_library() -> str:
    import vl_convert

    return f"(() => {{\n{vl_convert.javascript_bundle('window.vegaEmbed = vegaEmbed;')}\n}})();\n"
