import json
from pathlib import Path

import pytest

from tests.profiles.logs import tables, write
from warehouse.readers.parsing import chrome_trace

# Recorded from one profile under PyTorch 2.13: its trace, and self_cpu_time_total of its key_averages().
FIXTURES = Path(__file__).parent / "fixtures"


def event(name, start, duration, cat="cpu_op", tid=1, **args):
    """Times are given as they are written."""
    where = f'"pid": 9, "tid": {tid}, "ts": {start}, "dur": {duration}'
    return f'{{\n "ph": "X", "cat": "{cat}", "name": "{name}", {where},\n "args": {json.dumps(args)}\n}}'


def trace(*lines, ending='],\n"traceName": "a]b", "deviceProperties": [{"id": 0}, {"id": 1}]}'):
    return write('{"schemaVersion": 1, "traceEvents": [', ",\n".join(lines), ending, name="trace.json")


def test_self_times_agree_with_pytorch(cli, sql):
    assert cli("ingest", FIXTURES / "training-step.pt.trace.json.gz").code == 0
    expected = json.loads((FIXTURES / "training-step.key-averages.json").read_text())
    for annotation in ("Optimizer.zero_grad#SGD.zero_grad", "Optimizer.step#SGD.step", "inner"):
        del expected[annotation]
    found = {row["op"]: row["usec"] for row in sql("SELECT op, sum(tot_usec) AS usec FROM op_rollup GROUP BY op")}
    assert found == pytest.approx(expected, abs=0.001)
    assert sql("SELECT backend, device FROM runs") == [{"backend": "pytorch", "device": "cpu"}]


def test_nesting(read):
    parsed = read(
        trace(
            event("inner", "1700000000000010.001", "0.002"),
            event("same start", "1700000000000000", 30),
            event("outer", "1700000000000000", 100),
            event("range", "1700000000000040", 20, "user_annotation"),
            event("overlaps the end", "1700000000000090", 20),
            event("other thread", "1700000000000001", 5, tid=2),
            event("drawn over", "1700000000000002", 5, "cuda_sync"),
        )
    )
    assert dict(parsed.columns("op", "usec")) == {
        "outer": 50,
        "same start": 29.998,
        "inner": 0.002,
        "overlaps the end": 20,
        "other thread": 5,
    }
    assert parsed.diagnostics == []


def test_shapes(read):
    shapes = {"Input Dims": [[2, 3], [], [[4], [5, 6]]], "Input type": ["float", "", "TensorList"]}
    parsed = read(trace(event("aten::cat", 1, 1, **shapes)))
    assert parsed.columns("dims", "dtypes") == [("2:3 x () x (4, 5:6)", "float x () x TensorList")]


def test_gpu_time_is_apart_from_host_time_and_knows_its_op(profile, sql):
    path = trace(
        event("aten::mm", 0, 20),
        event("cudaLaunchKernel", 5, 8, "cuda_runtime", correlation=77),
        event("gemm<float>", 30, 100, "kernel", 7, correlation=77, device=1, grid=[8, 1, 1], block=[32, 4, 1]),
        event("relu", 40, 25, "Kernel", 7, device=1),
        event("Memcpy HtoD", 1, 3, "gpu_memcpy", 7, device=1),
    )
    report = tables(profile(path, "--stats").out)
    assert list(report) == ["Host ops", "GPU kernels", "GPU copies and fills", "Runtime calls"]
    assert [row["Share %"] for row in report["GPU kernels"]] == ["80.00", "20.00"]
    assert [tuple(row.values()) for row in sql("SELECT device, op, names, dims, usec FROM ops ORDER BY seq")] == [
        ("cpu", "aten::mm", None, None, 12),
        ("cuda:1", "gemm<float>", "aten::mm", "grid 8:1:1 block 32:4:1", 100),
        ("cuda:1", "relu", None, None, 25),
    ]
    assert sql("SELECT sum(usec) AS usec, count(*) AS calls FROM overheads") == [{"usec": 11, "calls": 2}]
    assert sql("SELECT op_count, device FROM runs") == [{"op_count": 3, "device": "cuda"}]
    assert [
        row["op"] for row in profile(path, "--filter", "aten::mm", "--device", "cuda", "--format", "json").rows
    ] == ["gemm<float>"]


def test_the_autograd_profilers_bare_array(read):
    spans = [
        {"name": name, "ph": "X", "ts": 1, "dur": dur, "tid": 1, "pid": "CPU functions"} for name, dur in ["a5", "b2"]
    ]
    unquoted = '{"name": a, "ph": "s", "ts": 1, "tid": 1, "pid": "CPU functions", "id": 0}'
    parsed = read(write(f"[{json.dumps(spans[0])}, {unquoted}, {json.dumps(spans[1])}, ]", end=""))
    assert parsed.columns("op", "usec") == [("a", 3), ("b", 2)]


@pytest.mark.parametrize("block_bytes", [37, 211, 1 << 20])
def test_broken_events_are_mended_or_reported_wherever_blocks_end(block_bytes, read, monkeypatch):
    monkeypatch.setattr(chrome_trace, "BLOCK_BYTES", block_bytes)
    parsed = read(
        trace(
            event(r"C:\Users\new", 0, 1),
            event('say "hi"', 10, 1),
            event("tab\tbell\x07", 20, 1),
            event("bare", 30, 1, rate="N/A").replace('"N/A"', "N/A"),
            event("lost", 40, "1..2"),
            event(r"valid \"}, {\" name", 50, 1, pairs=[{"a": 1}, {"b": 2}]),
            event("no time", 60, "null"),
            *[event("plain", 100 + start, 1) for start in range(20)],
            event(r"last\q", 200, 1),
        )
    )
    assert [name for (name,) in parsed.columns("op")] == [
        r"C:\Users\new",
        'say "hi"',
        "tab\tbell\x07",
        "bare",
        'valid "}, {" name',
        *["plain"] * 20,
        r"last\q",
    ]
    mended = "it was mended and read"
    assert sorted((line or 0, message.partition("; ")[2]) for line, message in parsed.diagnostics) == [
        (0, "skipped"),
        *[(line, mended) for line in (2, 6, 10, 14)],
        (18, "skipped"),
        (110, mended),
    ]


@pytest.mark.parametrize("tail", ["", ",", ',\n{"ph": "X", "cat": "cpu_op", "name": "c", "ts": 9, "dur": 1'])
def test_a_cut_trace_keeps_its_whole_events(tail, read):
    parsed = read(trace(event("a", 0, 1), event("b", 2, 1), ending=tail))
    assert parsed.columns("op") == [("a",), ("b",)]
    assert "cut off" in parsed.diagnostics[-1][1]


def test_an_event_that_is_longer_than_a_block_is_whole(read, monkeypatch):
    monkeypatch.setattr(chrome_trace, "BLOCK_BYTES", 50_000)
    parsed = read(trace(event("a", 0, 1), event("long", 2, 1, stack="x" * 300_000), event("b", 4, 1)))
    assert (parsed.columns("op"), parsed.diagnostics) == ([("a",), ("long",), ("b",)], [])
