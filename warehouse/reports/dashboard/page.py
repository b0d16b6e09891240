"""The page itself: its HTML, style and scripts, and the chart library."""

import html
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from string import Template
from typing import Any

from warehouse.errors import InputError
from warehouse.home import cache_folder, keep_in_cache

MARK = '<meta name="generator" content="benchhouse dashboard">'
_WEB = Path(__file__).parent / "web"


@dataclass(frozen=True)
class Settings:
    """What a page knows beside its answers. `forges` has the result of `commit_pages` for each suite."""

    has_logs: bool = False
    prefect_url: str | None = None
    forges: Mapping[str, str | None] = field(default_factory=dict)


def checked_url(prefect_url: str | None) -> str | None:
    if prefect_url is not None and not re.fullmatch(r"https?://\S+", prefect_url):
        raise InputError(
            f"{prefect_url!r} is not the address of a Prefect UI", remedy="Write it like http://127.0.0.1:4200."
        )
    return prefect_url and prefect_url.rstrip("/").removesuffix("/api")


def index_page(settings: Settings, files: Mapping[str, str], **more: Any) -> str:
    """`files` has the address of each of ASSETS."""
    contents = asdict(settings) | {"charts": files["charts.js"], **more}
    return Template((_WEB / "index.html").read_text(encoding="utf-8")).substitute(
        mark=MARK, style=files["style.css"], script=files["app.js"], contents=html.escape(json.dumps(contents))
    )


def contents_of(page: str) -> dict[str, Any]:
    found = re.search('data-contents="([^"]*)"', page)
    return dict(json.loads(html.unescape(found[1]))) if found and MARK in page else {}


def _script() -> str:
    # A browser refuses modules under file://, so the scripts become one, and share a scope.
    scripts = [*sorted(_WEB.glob("*.js")), *sorted(_WEB.glob("pages/*.js"))]
    return f'(() => {{\n"use strict";\n{_joined(scripts)}\nstart();\n}})();\n'


def _style() -> str:
    return _joined(sorted(_WEB.glob("*.css")))


@cache
def _chart_library() -> str:
    """Bundling takes seconds, so the result is kept in the user's cache folder."""
    kept = cache_folder() / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")
    import vl_convert

    library = f"(() => {{\n{vl_convert.javascript_bundle('window.vegaEmbed = vegaEmbed;')}\n}})();\n"
    keep_in_cache(kept, library)
    return library


def _joined(paths: list[Path]) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


ASSETS: dict[str, Callable[[], str]] = {"app.js": _script, "style.css": _style, "charts.js": _chart_library}
