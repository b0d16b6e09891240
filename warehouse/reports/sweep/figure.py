"""A sweep as a figure, with a panel a benchmark: its ranking or, along a param, its scaling."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import vl_convert

from warehouse.errors import InputError
from warehouse.reports.cases import setting_text
from warehouse.reports.sweep.query import Sweep
from warehouse.reports.sweep.report import SETTINGS_SHOWN, along_the_param
from warehouse.reports.text import printable
from warehouse.rows import Row

Spec = dict[str, Any]

MOST_PANELS = 48
_WIDTH = 360
# Okabe and Ito's palette for colour-blind readers.
_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000", "#8c8c8c"]
_STANDINGS = {"domain": ["best", "tied", "worse"], "range": ["#0072b2", "#56b4e9", "#b0b0b0"]}
_FROM_SVG: dict[str, Callable[[str], bytes]] = {
    ".svg": str.encode,
    ".png": lambda svg: vl_convert.svg_to_png(svg, scale=2),
    ".pdf": vl_convert.svg_to_pdf,
}


def figure_file(sweep: Sweep, path: Path) -> bytes:
    """In the format that the path's suffix names."""
    if not (convert := _FROM_SVG.get(path.suffix.lower())):
        raise InputError(
            "a plot is an .svg, .png or .pdf file", source=str(path), remedy="End the name in one of them."
        )
    return convert(vl_convert.vegalite_to_svg(figure_spec(sweep), allowed_base_urls=[]))


def figure_spec(sweep: Sweep) -> Spec:
    """A Vega-Lite specification."""
    panels = []
    for title, rows in sweep.by_benchmark().items():
        measured = [row for row in rows if row["standing"] != "failed"]
        scaled = along_the_param(measured)
        if measured:
            drawn = _scaling(scaled, sweep.by_param) if sweep.by_param and scaled else _ranking(measured)
            panels.append({"title": {"text": printable(title), "anchor": "start"}, "width": _WIDTH} | drawn)
    if len(panels) > MOST_PANELS:
        raise InputError(
            f"a plot has at most {MOST_PANELS} benchmarks, and this sweep has {len(panels)}",
            remedy="Narrow the selector, as in latest,benchmark=NAME.",
        )
    return {
        "columns": 2,
        "concat": panels,
        "resolve": {"scale": {"color": "independent"}},
        "spacing": 28,
        "padding": 12,
        "background": "white",
        "config": {
            "axis": {"gridColor": "#ebebeb", "titleFontWeight": "normal", "labelLimit": 400},
            "legend": {"title": None, "orient": "bottom", "columns": 3, "labelLimit": 400},
            "range": {"category": _COLOURS},
            "view": {"stroke": None},
        },
    }


def _value_axis(row: Row) -> Spec:
    better = "higher" if row["higher_is_better"] else "lower"
    axis = {"title": printable(f"{row['unit']}, {better} is better"), "format": "~s"}
    return {"field": "value", "type": "quantitative", "axis": axis}


def _ranking(rows: list[Row]) -> Spec:
    values = [
        {"name": printable(setting_text(row["size"] | row["setting"]) or "default")}
        | {key: row[key] for key in ("value", "standing")}
        for row in rows
        if row["rank"] <= SETTINGS_SHOWN
    ]
    return {
        "data": {"values": values},
        "mark": "bar",
        "encoding": {
            "x": _value_axis(rows[0]),
            "y": {"field": "name", "type": "nominal", "sort": None, "title": None},
            "color": {"field": "standing", "type": "nominal", "scale": _STANDINGS},
        },
    }


def _scaling(rows: list[Row], by_param: str) -> Spec:
    values = [
        {"line": printable(setting_text(row["others"])), "along": printable(row["along"]), "value": row["value"]}
        for row in sorted(rows, key=lambda row: row["along_position"])
    ]
    line = {"field": "line", "type": "nominal"} | ({} if any(row["others"] for row in rows) else {"legend": None})
    points = {"type": "point", "filled": True, "size": 50, "opacity": 1}
    x = {"field": "along", "type": "ordinal", "sort": None, "axis": {"title": printable(by_param), "labelAngle": 0}}
    shared = {"x": x, "y": _value_axis(rows[0]), "color": line}
    return {
        "height": 240,
        "data": {"values": values},
        "layer": [
            {"mark": "line", "encoding": shared},
            {"mark": points, "encoding": shared},
        ],
    }
