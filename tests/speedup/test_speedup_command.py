from pathlib import Path

import pytest

import benchhouse
from tests.speedup.inputs import criterion_text, entry, land_together, pytorch_json, write
from warehouse.loading.run import Run


def report(cli, entries, cases, *more):
    files = write("torch.json", pytorch_json(*entries)), write("rust.txt", criterion_text(*cases))
    outcome = cli("speedup", "--python-cpu-results", files[0], "--rust-cpu-output", files[1], *more)
    assert outcome.code == 0, outcome.err
    return outcome.out


def line_with(text, part):
    [line] = [line for line in text.splitlines() if part in line]
    return " ".join(line.split())


def test_the_summary_is_a_geometric_mean(cli):
    text = report(cli, [entry("a", ms=4), entry("b", ms=1)], [("a", 1), ("b", 4)])
    assert "geometric mean speedup 1.00x over 2 pairs. Rust is faster in 1/2, PyTorch in 1." in text
    assert "Rust 4.0x" in text and "PyTorch 4.0x" in text


def test_a_different_benchmark_does_not_take_a_pairs_place(cli):
    text = report(cli, [entry("forward_pass", 200)], [("forward_pass/lffn_mlp/200", 2), ("forward_backward/200", 8)])
    assert line_with(text, "lffn_mlp").endswith("4.000 ms 2.000 ms 2.00 Rust 2.0x")
    assert line_with(text, "forward_backward") == "Rust forward_backward/200 200 8.000 ms no such name"
    assert text.index("Without a partner") < text.index("forward_backward")


def test_two_cases_on_one_key_are_both_shown(cli):
    text = report(cli, [entry("matmul", 8)], [("matmul/naive/8", 8), ("matmul/blocked/8", 1)])
    assert line_with(text, "naive").endswith("PyTorch 2.0x")
    assert line_with(text, "blocked").endswith("Rust 4.0x")
    assert "Several cases fall on one name and size" in text


def test_small_times_get_a_unit_that_fits_and_a_tie_has_no_winner(cli):
    text = report(cli, [entry("tiny", ms=400e-6), entry("tie", ms=3)], [("tiny", 2e-6), ("tie", 3)])
    assert line_with(text, " ns") == "400.0 ns 2.000 ns 200.00 Rust 200.0x"
    assert line_with(text, "3.000 ms") == "3.000 ms 3.000 ms 1.00 no clear difference"
    assert "Rust is faster in 1/2, PyTorch in 0, with no clear difference in 1." in text
    assert "PyTorch on cpu: each value is the mean, with no interval." in text
    assert "Intervals cover" not in text


def test_the_version_comes_from_the_gpu_file_when_it_is_the_only_one(cli):
    gpu = write("gpu.json", pytorch_json(entry("a"), device="NVIDIA GeForce RTX 4090", version="2.6.0+cu124"))
    outcome = cli("speedup", "--python-gpu-results", gpu)
    assert outcome.code == 0
    for expected in ("PyTorch version: 2.6.0+cu124", "RTX 4090", "GPU (cuda): no case found", "CPU: no results."):
        assert expected in outcome.out


def test_system_information_is_the_machine_and_its_tools_and_not_every_tag(cli, home):
    tags = {"cpu": "M9", "cores": "8", "load_after": "0.71", "benchhouse_version": "1.2.3"}
    rust = Run("r", "i", source="rust.txt", tags=tags | {"rustc_version": "rustc 1.90", "busy": "true"})
    torch = Run("p", "i", source="torch.json", tags=tags)
    land_together(home, [(rust, criterion_text("a")), (torch, pytorch_json(entry("a")))])
    section = cli("speedup", "--format", "md").out.split("## ")[1]
    assert section.strip().splitlines()[2:] == [
        "- suite: adhoc",
        "- CPU: M9",
        "- cores: 8",
        "- PyTorch on cpu: run p from torch.json; PyTorch version 2.5.1",
        "- Rust on cpu: run r from rust.txt; rustc 1.90; the machine was busy",
    ]


def test_the_flag_decides_the_section_and_only_the_named_files_count(cli):
    benchhouse.ingest(write("other.json", pytorch_json(entry("a", ms=100), entry("other"))))
    rows = cli(
        "speedup",
        *("--python-cpu-results", write("1.json", pytorch_json(entry("a", ms=4), device="cuda:0"))),
        *("--python-gpu-results", write("2.json", pytorch_json(entry("a", ms=3), device="cpu"))),
        *("--rust-cpu-output", write("3.txt", criterion_text(("a", 2)))),
        *("--rust-cuda-output", write("4.txt", criterion_text(("a", 1)))),
        *("--format", "json"),
    ).rows
    assert [(row["device"], row["speedup"]) for row in rows] == [("cpu", 2), ("cuda", 3)]
    written = Path("results/comparison_report.md").read_text(encoding="utf-8")
    headings = [line for line in written.splitlines() if line.startswith("#")]
    assert headings[1:7] == ["## System information", "## CPU", "### a", "## GPU (cuda)", "### a", "## Summary"]
    assert "other" not in written


def test_both_spellings_of_a_flag_work(cli):
    old, new = (write(f"{ms}.json", pytorch_json(entry("a", ms=ms))) for ms in (4, 6))
    rust = ("--rust-output", write("rust.txt", criterion_text("a")), "--output", "deep/er/out.md", "--format", "json")
    assert cli("speedup", "--python-results", old, *rust).rows[0]["speedup"] == 2
    outcome = cli("speedup", "--python-results", old, "--python-cpu-results", new, *rust)
    assert outcome.rows[0]["speedup"] == 3
    assert "Rust 3.0x" in Path("deep/er/out.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--python-results", "torch.json", "--rust-output", "gone.txt"], "gone.txt: no such file"),
        (["--rust-output", "torch.json"], "the --rust flags Criterion output"),
        (["--python-results", "torch.json", "--output", "torch.json"], "would overwrite"),
        (["--python-results", "torch.json", "--output", "torch.json/report.md"], "cannot write it"),
        (["--python-results", "torch.json", "c", "go"], "the sides pytorch and rust"),
        (["rust"], "two sides"),
        (["rust", "rust"], "both sides"),
        ([], "Land some"),
    ],
)
def test_bad_usage_is_a_clear_error(cli, arguments, cause):
    write("torch.json", pytorch_json(entry("a")))
    outcome = cli("speedup", *arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err
    assert not Path("results").exists()


def test_any_two_backends_and_a_misspelt_one(cli):
    benchhouse.ingest(write("t.csv", "benchmark,value,unit,backend\nsort/8,6,ms,go\nsort/8,2,ms,zig\n"))
    assert "zig 3.0x" in cli("speedup", "go", "zig").out
    assert not Path("results").exists()
    outcome = cli("speedup", "go", "zag")
    assert outcome.code == 2
    assert "'zag'" in outcome.err and "go, zig (suite adhoc)" in outcome.err


def test_a_report_can_be_limited_to_a_suite_and_names_stay_text(cli):
    for suite, name in (("one", "a|b <img src=x>"), ("two", "elsewhere")):
        benchhouse.ingest(write("t.json", pytorch_json(entry(name))), suite=suite)
    assert "CPU, suite two" in cli("speedup").out
    text = cli("speedup", "--suite", "one", "--format", "md").out
    assert r"a\|b &lt;img src=x>" in text
    assert "elsewhere" not in text


def test_a_report_is_never_written_into_the_warehouse(cli, home):
    benchhouse.ingest(write("t.json", pytorch_json(entry("a"))))
    log_entry = next(home.glob("warehouse/_delta_log/*.json"))
    outcome = cli("speedup", "--output", log_entry)
    assert (outcome.code, "inside the warehouse" in outcome.err, cli("check").code) == (2, True, 0)
