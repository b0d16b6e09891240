import csv
import json
from pathlib import Path

import pytest

from tests.speedup.inputs import against_one_ms, criterion_text, repetitions, sweep_jsonl, write
from warehouse.reports.break_even.figure import figure_spec
from warehouse.reports.break_even.summaries import summary_json
from warehouse.reports.break_even.sweep import query_sweep
from warehouse.store.database import Database

SHADER_LINES = [
    {"kernel": "shader_library_load", "wall_seconds": 0.0412},
    {"kernel": "shader_library_load", "files": ["a.metal", {"cached": None}]},
]
DIP = against_one_ms({100: 0.5, 1000: 2, 10_000: 0.5}, S=2)


def test_the_report_the_summaries_and_the_figure(cli):
    path = write("sweep.jsonl", sweep_jsonl(SHADER_LINES, DIP, repetitions("cpu", 4, 100, threads=1, S=2)))
    outcome = cli("break-even", path, "out/new")
    assert outcome.code == 0
    for expected in ("metal wins from 20,000 elements on", "about 6,320", "not monotonic", "8 threads", "41.20 ms"):
        assert expected in outcome.out

    summary = json.loads(Path("out/new/bench_primitives_summary.json").read_text())
    assert list(summary) == ["source", "rows", "metal_summary", "breakeven", "shader_library"]
    assert (summary["source"], summary["shader_library"]) == (path, SHADER_LINES)
    assert [(row["n"], row["backend"], row["threads"]) for row in summary["rows"][:4]] == [
        (100, "cpu", 1),
        (100, "cpu", 8),
        (100, "metal", 8),
        (1000, "cpu", 8),
    ]
    row = {"kernel": "scan", "S": 2, "n": 100, "elements": 200, "backend": "metal", "threads": 8, "median_s": 0.0005}
    row |= {"ci_lo": 0.000485, "ci_hi": 0.000515, "device_s": 0.00025, "elements_per_s": 400_000, "reps": 7}
    row |= {"precision": "f32", "peak_rss_mb": 5.6}
    assert summary["rows"][2] == pytest.approx(row)
    assert summary["rows"][0]["device_s"] == 0
    row_against = {"speedup_vs_cpu_mt": 2, "speedup_vs_cpu_1t": 8, "cpu_mt_median_s": 0.001, "cpu_1t_median_s": 0.004}
    assert summary["metal_summary"][0].items() >= (row_against | {"metal_wins_vs_mt": True, "cpu_threads": 8}).items()
    assert [row["cpu_wins_vs_mt"] for row in summary["metal_summary"]] == [False, True, False]
    sizes = {"smallest_metal_win_elements": 200, "largest_cpu_win_elements": 2000, "wins_from_elements": 20_000}
    assert summary["breakeven"]["scan"].items() >= (sizes | {"max_speedup_vs_mt": 2, "n_cases": 3}).items()

    table = list(csv.DictReader(Path("out/new/bench_primitives_summary.csv").read_text().splitlines()))
    assert list(table[0]) == list(row)
    assert [float(line["median_s"]) for line in table] == [line["median_s"] for line in summary["rows"]]
    assert Path("out/new/fig_bench_primitives_throughput.png").read_bytes().startswith(b"\x89PNG")
    assert Path("out/new/fig_bench_primitives_throughput.pdf").read_bytes().startswith(b"%PDF")


def test_several_curves_of_a_kernel_keep_their_own_keys_lines_and_crossovers(cli, home):
    cuda = [repetitions("cuda", ms, n, S=2, precision=p) for p in ("f16", "f32") for n, ms in ((100, 2), (1000, 0.5))]
    rows = cli("break-even", write("sweep.jsonl", sweep_jsonl(DIP, *cuda)), "--format", "json").rows
    assert [row["accelerator"] for row in rows] == ["cuda", "cuda", "metal"]
    assert [path.name for path in Path().iterdir()] == ["sweep.jsonl"]
    with Database(home) as database:
        sweep = query_sweep(database, "latest")
    keys = list(json.loads(summary_json(sweep, ""))["breakeven"])
    assert keys == ["scan [cuda, precision=f16]", "scan [cuda, precision=f32]", "scan"]
    [panel] = figure_spec(sweep)["concat"]
    lines = {point["line"] for point in panel["data"]["values"]}
    assert lines == {"CPU, 8 threads", "metal", "cuda, precision=f16", "cuda, precision=f32"}
    marks = [layer["data"]["values"][0]["elements"] for layer in panel["layer"] if "data" in layer]
    assert marks == [row["crossover_elements"] for row in rows]


def test_what_cannot_be_judged_is_said(cli):
    once = against_one_ms({8: 0.1}, kernel="once", spread=[1])
    text = sweep_jsonl(once, repetitions("metal", 1, kernel="alone"), repetitions("cpu", 1, kernel="host"))
    outcome = cli("break-even", write("log.txt", text + criterion_text("startup") + '{"kernel": "once", "S'))
    assert outcome.code == 0
    for expected in ("too few samples to tell", "no CPU baseline", "Only CPU times for host", "a time: startup"):
        assert expected in outcome.out
    assert "log.txt:19" in outcome.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "it is empty"), (criterion_text("startup"), "no size sweep"), (sweep_jsonl(repetitions("cpu", 0)), "is 0")],
)
def test_input_without_a_sweep_is_a_clear_error(cli, text, cause):
    outcome = cli("break-even", write("sweep.jsonl", text), "out")
    assert outcome.code == 2
    assert cause in outcome.err
    assert not Path("out").exists()
