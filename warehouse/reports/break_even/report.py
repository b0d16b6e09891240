"""The break-even report, for the terminal or as markdown."""

from collections.abc import Iterator

from warehouse.reports.break_even.sweep import Sweep, cpu_setting
from warehouse.reports.document import Bullets, Document, Heading, filled_columns
from warehouse.reports.text import cell_text, counted, quantity, ratio
from warehouse.rows import Row, Rows

_VERDICTS = {"cpu": "CPU", "tie": "tie", "too_few_samples": "too few samples", "no_baseline": "no CPU baseline"}


def break_even_document(sweep: Sweep) -> Document:
    document = Document([Heading("Break-even", 1)])
    for curve in sweep.curves:
        speedups = sweep.speedups_of(curve)
        document.add(Heading(f"{curve['kernel']} on {sweep.name_of(curve)}"), _table(curve["accelerator"], speedups))
        document.add(Bullets([f"{finding(curve)}.", *_details(curve, speedups)]))
    if notes := [*_shader_loads(sweep), *gaps(sweep)]:
        document.add(Heading("Also"), Bullets(notes))
    return document


def finding(curve: Row) -> str:
    accelerator = curve["accelerator"]
    if curve["wins_from_elements"]:
        return f"{accelerator} wins from {curve['wins_from_elements']:,} elements on"
    if curve["smallest_win_elements"]:
        return f"{accelerator} wins at {curve['smallest_win_elements']:,} elements, but not at the largest size"
    if curve["max_speedup"] is None:
        return f"{accelerator} has no CPU baseline"
    if curve["cases_too_few_samples"]:
        return f"{accelerator} has no proven win: too few samples to tell"
    return f"{accelerator} wins at no size measured"


def gaps(sweep: Sweep) -> Iterator[str]:
    """What the input holds that no curve shows."""
    compared = set(sweep.curves.column("kernel"))
    if alone := [kernel for kernel in dict.fromkeys(sweep.points.column("kernel")) if kernel not in compared]:
        yield (
            f"Only CPU times for {', '.join(alone)}. Select the accelerator's run, or say which that is with "
            "`benchhouse ingest --device`."
        )
    if sweep.left_out:
        yield f"Left out, for lack of a size or a time: {', '.join(sweep.left_out)}."


def _table(accelerator: str, speedups: list[Row]) -> Rows:
    def times(column: str) -> list[str]:
        return [quantity(row[column], "s") for row in speedups]

    def ratios(column: str) -> list[str]:
        return [ratio(row[column]) for row in speedups]

    has_both = any(row["cpu_1t_s"] for row in speedups) and any(row["cpu_mt_s"] for row in speedups)
    threads = [cell_text(row["threads"]) for row in speedups]
    settings = [cell_text(row["cpu_params"]) for row in speedups]
    return filled_columns(
        ("shape", [row["size"] if "x" in row["size"] else "" for row in speedups]),
        ("elements", [f"{row['elements']:,}" for row in speedups]),
        ("CPU, 1 thread", times("cpu_1t_s") if has_both else []),
        ("CPU, many", times("cpu_mt_s") if has_both else []),
        ("CPU", [] if has_both else times("cpu_s")),
        (accelerator, times("seconds")),
        ("threads", threads if len(set(threads)) > 1 else []),
        ("on device", times("device_s")),
        ("over 1", ratios("speedup_1t") if has_both else []),
        ("over many", ratios("speedup_mt") if has_both else []),
        ("speedup", [] if has_both else ratios("speedup")),
        ("fastest CPU", [cpu_setting(row["cpu_threads"]) for row in speedups]),
        ("CPU params", settings if len(set(filter(None, settings))) > 1 else []),
        ("verdict", [_VERDICTS.get(row["verdict"], accelerator) for row in speedups]),
    )


def _details(curve: Row, speedups: list[Row]) -> Iterator[str]:
    if curve["crossover_elements"]:
        yield f"The times cross at about {float(format(curve['crossover_elements'], '.3g')):,.0f} elements."
    if not curve["monotonic"]:
        yield f"The wins are not monotonic: a loss or a tie follows the win at {curve['smallest_win_elements']:,}."
    if curve["largest_cpu_win_elements"]:
        yield f"The CPU's largest win is at {curve['largest_cpu_win_elements']:,} elements."
    if curve["max_speedup"]:
        yield f"The largest speedup over the fastest CPU setting is {ratio(curve['max_speedup'])}x."
    if count := curve["cases_too_few_samples"]:
        yield f"No winner is named in {counted(count, 'case')} with fewer than 4 samples a side; repeat them."
    if count := curve["cases_no_baseline"]:
        yield f"No CPU time has the kernel, size and params of {counted(count, 'case')}."
    baselines = [row for row in speedups if row["cpu_run_id"]]
    ours, theirs = curve["params"].get("precision"), {row["cpu_params"].get("precision") for row in baselines}
    if others := sorted(theirs - {ours, None}):
        yield f"The precisions differ: {ours or 'not given'} on {curve['accelerator']}, {', '.join(others)} on the CPU."
    if others := sorted({row["cpu_run_id"] for row in baselines} - {curve["run_id"]}):
        yield f"Run {curve['run_id']} is set against the CPU times of run {', '.join(others)}."


def _shader_loads(sweep: Sweep) -> Iterator[str]:
    for load in sweep.shader_loads:
        yield f"Shader library load: {quantity(load['seconds'], 's') or load['line']}."
