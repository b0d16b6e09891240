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


@pytest.mark.parametrize("block_bytes", [50, 1 << 20])
def test_every_spelling_of_a_time_is_exact(block_bytes, read, monkeypatch):
    monkeypatch.setattr(chrome_trace, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr("warehouse.readers.formats.torch_trace.ops._SPANS_AT_ONCE", 2)
    exact = {"-2.5": -2500, "1.0005": 1000, "1.0015": 1002, '"7.25"': 7250, "1e3": 10**6}
    exact |= {"3999999999999999.999": 4 * 10**18 - 1}
    unusable = ["4000000000000000", "NaN", "true", "[1]", '"soon"']
    parsed = read(trace(*(event("op", start, 0) for start in [*exact, *unusable]), event("op", 1, -1)))
    assert parsed.columns("start_ns") == [(start,) for start in exact.values()]
    assert ["lacks a name, a start" in message for _, message in parsed.diagnostics] == [True] * 6


def test_json_that_is_no_event_or_has_odd_args_costs_no_other(read):
    odd_args = event("b", 2, 1).replace('"args": {}', '"args": null')
    parsed = read(trace(event("a", 0, 1), "7", odd_args, event("c", 4, 1, note="\ud800"), event("d", 6, 1)))
    assert (parsed.columns("op"), parsed.diagnostics) == ([("a",), ("b",), ("c",), ("d",)], [])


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


@pytest.mark.parametrize("objects", [3, 9000])
@pytest.mark.parametrize("duration", [1, "1..2"])
def test_a_list_of_objects_within_an_event_is_not_the_list_of_events(objects, duration, read):
    nested = event("nested", 2, duration, stack=[{"frame": number} for number in range(objects)])
    parsed = read(trace(event("a", 0, 1), nested, *(event("b", 4 + start, 1) for start in range(2000))))
    is_valid = duration == 1
    assert parsed.columns("op") == [("a",), *[("nested",)] * is_valid, *[("b",)] * 2000]
    assert len(parsed.diagnostics) == (not is_valid)


def test_modules_and_ranges_are_layers(read):
    steps = [
        [
            event(f"ProfilerStep#{start}", start, 100, "user_annotation"),
            event("train.py(3): main", start + 1, 90, "python_function"),
            event("nn.Module: Block_0", start + 2, 50, "python_function"),
            event("layers.2", start + 3, 40, "user_annotation"),
            event("layers.2.linear1", start + 4, 20, "user_annotation"),
            event("aten::linear", start + 4, 20),
            event("aten::mm", start + 5, 10),
            event("cudaLaunchKernel", start + 6, 2, "cuda_runtime", correlation=start + 1),
            event("cudaMemcpyAsync", start + 30, 2, "cuda_runtime", correlation=start + 2),
            event("aten::relu", start + 43, 1),
            event("aten::sum", start + 60, 1),
            event("gemm", start + 70, 5, "kernel", 7, correlation=start + 1),
            event("Memcpy DtoH", start + 80, 5, "gpu_memcpy", 7, correlation=start + 2),
        ]
        for start in (0, 200)
    ]
    inner = "Block_0/layers.2/layers.2.linear1"
    assert read(trace(*steps[1], *steps[0])).columns("op", "names", "layer_path") == 2 * [
        ("aten::linear", None, inner),
        ("aten::mm", None, inner),
        ("cudaLaunchKernel", None, inner),
        ("cudaMemcpyAsync", None, "Block_0/layers.2"),
        ("aten::relu", None, "Block_0"),
        ("aten::sum", None, None),
        ("gemm", "aten::mm", inner),
        ("Memcpy DtoH", None, "Block_0/layers.2"),
    ]


def test_a_range_may_cross_frames_and_stays_on_its_thread(read):
    parsed = read(
        trace(
            event("nn.Module: Net_0", 0, 50, "python_function"),
            event("hooked", 10, 80, "user_annotation"),
            event("in both", 20, 1),
            event("elsewhere", 21, 1, tid=2),
            event("in the range", 60, 1),
        )
    )
    assert parsed.columns("layer_path") == [("Net_0/hooked",), (None,), ("hooked",)]


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("iteration 12", "iteration"),
        ("train_step_3", "train_step"),
        ("layer 12", "layer 12"),
        ("timestep_3", "timestep_3"),
        ("## Call CompiledFxGraph f3kq9 ##", "CompiledFxGraph"),
    ],
)
def test_counters_are_no_part_of_a_path(name, path, read):
    assert read(trace(event(name, 0, 9, "user_annotation"), event("op", 1, 1))).columns("layer_path") == [(path,)]


def test_what_is_left_out_is_counted(read):
    parsed = read(
        trace(
            event("aten::mm", 0, 9),
            *[event(name, 1, 1, "mtia_ccp_events", 4) for name in ("job", "dma")],
            event("gemm", 2, 1, "cuda_profiler_range", 0),
            event("open", 3, 0, "merged").replace('"X"', '"B"'),
            *[event("repeat", 4, 1, category) for category in ("gpu_user_annotation", "Trace", "overhead")],
        )
    )
    assert [message.partition(". ")[0] for _, message in parsed.diagnostics] == [
        "kernels left out: 1",
        "timed events left out: 3 (2 of mtia_ccp_events, 1 of merged as begin and end)",
    ]


@pytest.mark.parametrize("maker", ["cuda", "xpu"])
def test_a_kernel_is_on_the_device_of_its_runtime_and_collectives_are_apart(maker, read):
    kernels = [event(name, 5, 1, "kernel", 7, device=1) for name in ("gemm", "ncclKernel_AllReduce_RING(int)")]
    assert read(trace(*kernels, event("launch", 9, 1, f"{maker}_runtime"))).columns("device", "category") == [
        (f"{maker}:1", "kernel"),
        (f"{maker}:1", "collective"),
        ("cpu", "runtime"),
    ]


def test_torch_npu(read):
    def span(name, pid, start, duration, **more):
        return {
            "ph": "X",
            "name": name,
            "pid": pid,
            "tid": 2,
            "ts": f"1710000000000{start:03}.250",
            "dur": duration,
        } | more

    shapes = {"Input Dims": "32,8;\r\n", "Input type": "float;\r\nScalar"}
    arrow = {"cat": "async_npu", "id": 1}
    events = [
        span("ProfilerStep#5", 1, 0, 90, cat="cpu_op"),
        span("layers.2", 1, 1, 50, cat="cpu_op"),
        span("aten::mul", 1, 2, 20, cat="cpu_op", args=shapes),
        span("torch_to_npu", 1, 2, 0, ph="s", **arrow),
        span("Node@launch", 3, 30, 3),
        span("aclnnMuls_Mul", 5, 100, 400, args={"Task Type": "AI_CORE"}),
        span("torch_to_npu", 5, 100, 0, ph="f", **arrow),
        span("Computing", 6, 100, 400),
        span("MEMCPY_ASYNC", 5, 500, 7, args={"Task Type": "SDMA_SQE"}),
        span("hcom_allReduce__868_0_1", 7, 600, 60),
        span("Notify_Wait", 7, 601, 55, tid=3),
        span("Notify Wait", 5, 601, 55, args={"Task Type": "Notify Wait"}),
        span("transfer", 8, 700, 1),
        {"ph": "M", "name": "process_labels", "pid": 5, "args": {"labels": "NPU 3"}},
        {"ph": "M", "name": "process_labels", "pid": 7, "args": {"labels": "NPU 3"}},
    ]
    processes = {5: "Ascend Hardware", 6: "Overlap Analysis", 7: "HCCL", 8: "PCIe"}
    events += [
        {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}} for pid, name in processes.items()
    ]
    parsed = read(write(json.dumps(events)))
    assert parsed.columns("device", "category", "op", "usec", "names", "layer_path") == [
        ("cpu", "host", "aten::mul", 20, None, "layers.2"),
        ("cpu", "runtime", "Node@launch", 3, None, None),
        ("npu:3", "op", "aclnnMuls_Mul", 400, "aten::mul", "layers.2"),
        ("npu:3", "copy", "MEMCPY_ASYNC", 7, None, None),
        ("npu:3", "collective", "hcom_allReduce_", 60, None, None),
        ("npu:3", "runtime", "Notify Wait", 55, None, None),
    ]
    assert parsed.columns("dims", "dtypes")[0] == ("32:8 x ()", "float x Scalar")
    assert parsed.diagnostics == [(None, "timed events left out: 1 (1 of process PCIe)")]
