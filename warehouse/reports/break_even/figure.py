"""Throughput against size, a panel a kernel, with each crossover marked."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import vl_convert

from warehouse.reports.break_even.report import finding
from warehouse.reports.break_even.sweep import Sweep, cpu_setting, differences
from warehouse.reports.text import printable
from warehouse.rows import Row

Spec = dict[str, Any]

# From Okabe and Ito's palette for colour-blind readers: greys and blues for the CPU. Shapes differ too.
_CPU_COLOURS = ("#8c8c8c", "#56b4e9", "#0072b2", "#000000")
_ACCELERATOR_COLOURS = ("#d55e00", "#009e73", "#cc79a7", "#e69f00")
_SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left")
_PANELS_A_ROW = 3
_WIDTH, _HEIGHT = 320, 240


def figure_files(sweep: Sweep) -> tuple[bytes, bytes]:
    """The PNG and the PDF."""
    svg = vl_convert.vegalite_to_svg(figure_spec(sweep), allowed_base_urls=[])
    return vl_convert.svg_to_png(svg, scale=2), vl_convert.svg_to_pdf(svg)


def figure_spec(sweep: Sweep) -> Spec:
    """A Vega-Lite specification."""
    points = sorted(sweep.points, key=lambda point: (point["accelerator"] != "cpu", point["threads"] or 0))
    lines = _line_names(sweep, points)
    on_cpu = {name: point["accelerator"] == "cpu" for name, point in zip(lines, points, strict=True)}
    palettes = {True: cycle(_CPU_COLOURS), False: cycle(_ACCELERATOR_COLOURS)}
    colours = [next(palettes[is_cpu]) for is_cpu in on_cpu.values()]
    legend = {"title": None, "orient": "bottom", "columns": 4, "labelLimit": 0, "labelFontSize": 11}
    by_line = {
        channel: {
            "field": "line",
            "type": "nominal",
            "scale": {"domain": list(on_cpu), "range": marks},
            "legend": legend,
        }
        for channel, marks in (("color", colours), ("shape", _SHAPES))
    }
    values: dict[str, list[Spec]] = {kernel: [] for kernel in sweep.points.column("kernel")}
    for name, point in zip(lines, points, strict=True):
        plotted = {key: point[key] for key in ("elements", "elements_per_s", "low_s", "high_s")}
        values[point["kernel"]].append(plotted | {"line": name})
    return {
        "columns": _PANELS_A_ROW,
        "concat": [_panel(sweep, kernel, plotted, by_line) for kernel, plotted in values.items()],
        "spacing": 28,
        "padding": 12,
        "background": "white",
        "config": {"axis": {"gridColor": "#ebebeb", "titleFontWeight": "normal"}, "view": {"stroke": None}},
    }


def _line_names(sweep: Sweep, points: Sequence[Row]) -> list[str]:
    def setting(point: Row) -> tuple[str, str, int | None]:
        return point["kernel"], point["accelerator"], point["threads"] if point["accelerator"] == "cpu" else None

    alike: dict[object, dict[object, Row]] = {}
    for point in points:
        alike.setdefault(setting(point), {})[point["run_id"], *point["params"].items()] = point
    names = []
    for point in points:
        device = ["CPU", cpu_setting(point["threads"])] if point["accelerator"] == "cpu" else [point["accelerator"]]
        own = differences(point, list(alike[setting(point)].values()))
        names.append(printable(", ".join(filter(None, [*device, *own]))))
    return names


def _panel(sweep: Sweep, kernel: str, values: list[Spec], by_line: Spec) -> Spec:
    curves = [curve | {"accelerator": sweep.name_of(curve)} for curve in sweep.curves if curve["kernel"] == kernel]
    x, y = _log_axis("elements", "elements"), _log_axis("elements_per_s", "elements per second")
    sizes = [value["elements"] for value in values]
    if min(sizes) == max(sizes):
        x["scale"]["domain"] = [sizes[0] / 10, sizes[0] * 10]
    colour = by_line["color"]
    intervals = {
        "transform": [
            {"filter": "isValid(datum.low_s)"},
            {"calculate": "datum.elements / datum.high_s", "as": "least"},
            {"calculate": "datum.elements / datum.low_s", "as": "most"},
        ],
        "mark": "rule",
        "encoding": {"x": x, "y": y | {"field": "least"}, "y2": {"field": "most"}, "color": colour},
    }
    crossing = [curve for curve in curves if curve["crossover_elements"]]
    return {
        "title": {
            "text": printable(kernel),
            "subtitle": [_caption(curve) for curve in curves] or "CPU only",
            "anchor": "start",
            "frame": "group",
        },
        "width": _WIDTH,
        "height": _HEIGHT,
        "data": {"values": values},
        "layer": [
            {"mark": {"type": "line", "strokeWidth": 1.6}, "encoding": {"x": x, "y": y, "color": colour}},
            intervals,
            {
                "mark": {"type": "point", "filled": True, "size": 38, "opacity": 1},
                "encoding": {"x": x, "y": y} | by_line,
            },
            *(_crossover(curve, x, row, sizes, named=len(curves) > 1) for row, curve in enumerate(crossing)),
        ],
    }


def _caption(curve: Row) -> str:
    return printable(finding(curve)) + ("" if curve["monotonic"] else " (not monotonic)")


def _log_axis(field: str, title: str) -> Spec:
    axis = {"title": title, "format": "~s", "values": [10**power for power in range(19)]}
    return {"field": field, "type": "quantitative", "scale": {"type": "log"}, "axis": axis}


def _crossover(curve: Row, x: Spec, row: int, sizes: list[int], *, named: bool) -> Spec:
    is_on_right = curve["crossover_elements"] ** 2 > min(sizes) * max(sizes)
    label = {"elements": curve["crossover_elements"], "name": printable(curve["accelerator"]) if named else "crossover"}
    text = {
        "type": "text",
        "y": _HEIGHT - 10 - 14 * row,
        "align": "right" if is_on_right else "left",
        "dx": -5 if is_on_right else 5,
    }
    return {
        "data": {"values": [label]},
        "transform": [{"calculate": "datum.name + ' ≈ ' + format(datum.elements, '.3~s')", "as": "label"}],
        "encoding": {"x": x},
        "layer": [
            {"mark": {"type": "rule", "strokeDash": [4, 3], "color": "#333333"}},
            {"mark": text, "encoding": {"text": {"field": "label"}}},
        ],
    }
