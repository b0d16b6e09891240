import json
from pathlib import Path

import pytest

from tests.profiles.logs import write
from warehouse.errors import InputError
from warehouse.readers.formats import onnxruntime_profile

# Recorded with ONNX Runtime 1.32: two runs of a MatMul, an unnamed Softmax and a Loop of two turns.
RECORDED = Path(__file__).parent / "fixtures/onnxruntime-loop.json"


def event(category, name, start, duration, **args):
    return {"cat": category, "pid": 1, "tid": 1, "dur": duration, "ts": start, "ph": "X", "name": name, "args": args}


def profile_of(*events):
    return write(json.dumps([event("Session", "session_initialization", 0, 5), *events]))


MATMUL = event("Node", "/layers.2/fc/MatMul_kernel_time", 10, 8, op_name="MatMul", provider="CUDAExecutionProvider")


def test_a_recorded_profile(profile, sql):
    profile(RECORDED)
    spans = [(span["name"], span["dur"]) for span in json.loads(RECORDED.read_text()) if span["cat"] == "Node"]
    outermost = sum(usec for name, usec in spans if "Tanh" not in name and "Identity" not in name)
    assert sql("SELECT count(*) AS calls, sum(usec) AS usec FROM ops") == [{"calls": 14, "usec": outermost}]
    assert sql("SELECT op, layer_path, dims, dtypes, kernel, usec FROM ops ORDER BY seq LIMIT 1") == [
        {
            "op": "MatMul",
            "layer_path": "layers.0/fc/MatMul",
            "dims": "64:256 x 256:256 -> 64:256",
            "dtypes": "float x float -> float",
            "kernel": "CPU",
            "usec": 5848,
        }
    ]
    assert sql("SELECT formats, skipped_count FROM runs") == [{"formats": ["onnxruntime-profile"], "skipped_count": 0}]


def test_a_loop_excludes_its_body(read):
    parsed = read(
        profile_of(
            event("Node", "loop_fence_before", 9, 0, op_name="Loop"),
            *[event("Node", "/body/Add_kernel_time", start, 20, op_name="Add") for start in (20, 50)],
            event("Session", "SequentialExecutor::Execute", 15, 30),
            event("Node", "loop_kernel_time", 10, 100, op_name="Loop"),
        )
    )
    assert parsed.columns("op", "layer_path", "usec") == [("Loop", "loop", 60), *2 * [("Add", "body/Add", 20)]]
    assert parsed.diagnostics == []


def test_a_gpu_kernel_belongs_to_its_node(read):
    sizes = {f"{part}_{axis}": "2" for part in ("grid", "block") for axis in "xyz"}
    parent = {"op_name": "MatMul", "parent_name": MATMUL["name"], "stream": "7"}
    parsed = read(profile_of(MATMUL, event("Kernel", "gemm", 12, 4, **sizes, **parent), event("Api", "other", 1, 1)))
    assert parsed.columns("device", "category", "names", "layer_path", "dims", "usec") == [
        ("cpu", "host", "/layers.2/fc/MatMul", "layers.2/fc/MatMul", None, 8),
        ("cuda", "kernel", "MatMul", "layers.2/fc/MatMul", "grid 2:2:2 block 2:2:2", 4),
    ]
    assert parsed.diagnostics == [(None, "timed events left out: 1 (1 of Api)")]


def test_what_a_profile_lacks_is_said(read, monkeypatch):
    with pytest.raises(InputError, match="no node"):
        read(profile_of())
    monkeypatch.setattr(onnxruntime_profile, "MOST_EVENTS", 2)
    (_, full), (_, queued) = read(profile_of(MATMUL)).diagnostics
    assert "stops recording" in full
    assert "no GPU kernels" in queued
