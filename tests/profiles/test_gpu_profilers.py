"""Written inputs in the layouts of Nsight Systems' export, Nsight Compute, rocprof, Proton and trtexec."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.profiles.logs import write
from tests.profiles.test_vendor_csv import collect, without
from warehouse.errors import InputError

EXPORT = """
CREATE TABLE StringIds (id, value);
INSERT INTO StringIds VALUES
    (1, 'gemm<float>(int)'), (2, 'cudaLaunchKernel_v7000'), (3, 'layers.2'), (4, 'ncclDevKernel_Sum');
CREATE TABLE NVTX_EVENTS (start, end, eventType, text, textId, globalTid);
INSERT INTO NVTX_EVENTS VALUES
    (0, NULL, 59, 'step 7', NULL, 16777221), (10, 900, 59, NULL, 3, 16777221), (15, NULL, 34, 'a mark', NULL, 16777221),
    (20, 500, 59, 'aten::mm, seq = 4, op_id = 81, sizes = [[2, 2]]', NULL, 16777221);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES
    (30, 130, 16777221, 9, 2), (40, 240, 33554437, 9, 2), (600, 700, 16777221, 10, 2);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL
    (start, end, deviceId, streamId, correlationId, globalPid, demangledName,
    gridX, gridY, gridZ, blockX, blockY, blockZ);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES
    (1000, 3500, 0, 7, 9, 16777216, 1, 4, 1, 1, 64, 2, 1), (1100, 2100, 1, 7, 9, 33554432, 4, 1, 1, 1, 32, 1, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, deviceId, streamId, correlationId, globalPid, copyKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (4000, 4700, 0, 7, 10, 16777216, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (start, end);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (1, 2);
"""


def export(more=""):
    """Two processes, which use the same thread and correlation ids."""
    with closing(sqlite3.connect("report #1.sqlite")) as database:
        database.executescript(EXPORT + more)
    return Path("report #1.sqlite")


@pytest.mark.parametrize("is_compressed", [False, True])
def test_nsys_kernels_take_the_ranges_around_their_launch(is_compressed, read):
    path = export()
    if is_compressed:
        path.write_bytes(gzip.compress(path.read_bytes()))
    parsed = read(path)
    assert parsed.columns("device", "category", "op", "usec", "names", "layer_path") == [
        ("cpu", "runtime", "cudaLaunchKernel", 0.1, None, "step/layers.2/aten::mm"),
        ("cpu", "runtime", "cudaLaunchKernel", 0.2, None, None),
        ("cpu", "runtime", "cudaLaunchKernel", 0.1, None, "step/layers.2"),
        ("cuda:0", "kernel", "gemm<float>(int)", 2.5, "aten::mm", "step/layers.2/aten::mm"),
        ("cuda:1", "collective", "ncclDevKernel_Sum", 1, None, None),
        ("cuda:0", "transfer", "[CUDA memcpy Host-to-Device]", pytest.approx(0.7), None, "step/layers.2"),
    ]
    assert (parsed.ops[3]["dims"], parsed.diagnostics) == ("grid 4:1:1 block 64:2:1", [])


def test_nsys_tables_that_are_not_read_are_counted(read):
    tables = ("OSRT_API", "CUPTI_ACTIVITY_KIND_GRAPH_TRACE")
    parsed = read(export("".join(f"CREATE TABLE {name} AS SELECT 1 AS start, 2 AS end;" for name in tables)))
    assert [message for _, message in parsed.diagnostics] == [
        "launches of whole CUDA graphs left out: 1. Record with --cuda-graph-trace=node",
        "timed rows left out: 1 (1 of OSRT_API)",
    ]


def test_a_damaged_nsys_export_is_refused(read):
    path = export("ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN demangledName")
    with pytest.raises(InputError, match=r"no column 'CUPTI_ACTIVITY_KIND_KERNEL\.demangledName'"):
        read(path)
    path.write_bytes(path.read_bytes()[:6000])
    with pytest.raises(InputError, match="cannot be read"):
        read(path)


NCU = [
    "ID,Process ID,Kernel Name,Stream,Block Size,Grid Size,Device,Section Name,Metric Name,Metric Unit,Metric Value",
    '0,5,gemm,7,"(64, 2, 1)","(4, 1, 1)",1,Speed,Memory Throughput,%,61.50',
    '0,5,gemm,7,"(64, 2, 1)","(4, 1, 1)",1,Speed,Duration,usecond,"1,205.50"',
    '1,5,gemm,7,"(64, 2, 1)","(4, 1, 1)",1,Speed,gpu__time_duration.sum,ns,"2,048"',
    '2,5,relu,7,"(64, 2, 1)","(4, 1, 1)",1,Speed,Memory Throughput,%,3',
]


def test_ncu_has_a_row_a_launch_in_the_unit_of_each(read):
    parsed = read(write("==PROF== Connected to process 5", NCU[0] + ",Rule Name,Rule Type", *NCU[1:]))
    launch = ("cuda:1", "gemm", "grid 4:1:1 block 64:2:1")
    assert parsed.columns("device", "op", "dims", "usec") == [(*launch, 1205.5), (*launch, 2.048)]
    assert json.loads(parsed.ops[0]["details"]) == {"Memory Throughput": "61.50 %"}
    ((_, warning),) = parsed.diagnostics
    assert "no duration: 1" in warning


def test_ncu_raw_page_with_nvtx(read):
    header = "ID,thread Domain:Push/Pop_Range:PL_Type:PL_Value,Kernel Name,gpu__time_duration.sum"
    ranges = "".join(f' ""<default domain>:{name}{":none" * 6}"" ' for name in ("layers.2", "aten::mm, op_id = 3"))
    row = f'0,"5 {ranges}",gemm,1.50'
    assert read(write(header, ",,,msecond", row)).columns("usec", "names", "layer_path") == [
        (1500, "aten::mm", "layers.2/aten::mm")
    ]
    with pytest.raises(InputError, match="no unit"):
        read(write(header, row))


def test_ncu_summary(read):
    header = "Process ID,Kernel Name,Invocations,Section Name,Metric Name,Metric Unit,Minimum,Maximum,Average"
    parsed = read(write(header, "5,gemm,4,Speed,Duration,us,1.00,4.00,2.50"))
    assert parsed.columns("calls", "usec", "max_usec") == [(4, 10, 4)]


V1 = [
    "Index,KernelName,gpu-id,queue-id,grd,wgr,DispatchNs,BeginNs,EndNs,CompleteNs",
    '0,"gemm(int, int) [clone .kd]",2,0,4096,256,8819330200000001,8819330200001001,8819330200003502,8819330200009000',
]
V3 = [
    "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp",
    "KERNEL_DISPATCH,Agent 2,1,1,gemm,4,1000,3000",
]
API = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp"
STATS = ["Name,Calls,TotalDurationNs,AverageNs,Percentage", "gemm,1,2000,2000,100"]


def test_rocprof_times_a_kernel_from_begin_to_end(read):
    ((*described, usec),) = read(write(*V1)).columns("device", "dims", "usec")
    assert (described, usec) == (["rocm:2", "grid 4096 block 256"], pytest.approx(2.501, abs=1e-9))
    with pytest.raises(InputError, match="BeginNs was rounded"):
        read(write(V1[0], "0,gemm,2,0,4096,256,8.81933E+15,8.81933E+15,8.81933E+15,8.81933E+15"))


def test_rocprofv3s_folder_joins_its_traces_by_process(read):
    Path("out").mkdir()
    for pid in (11, 12):
        write(*V3, name=f"out/{pid}_kernel_trace.csv")
        write(*STATS, name=f"out/{pid}_kernel_stats.csv")
        write(API, f"HIP_RUNTIME_API,hipLaunchKernel,{pid},{pid},4,50,90", name=f"out/{pid}_hip_api_trace.csv")
        write(API, f"MARKER_CORE_API,layers.{pid},{pid},{pid},3,10,100", name=f"out/{pid}_marker_api_trace.csv")
    write("Kind,Agent_Id,Start_Timestamp,End_Timestamp", "SCRATCH_MEMORY,2,5,6", name="out/11_scratch_memory_trace.csv")
    parsed = read("out")
    assert parsed.columns("device", "usec", "layer_path")[2:] == [
        ("rocm:2", 2, "layers.11"),
        ("rocm:2", 2, "layers.12"),
    ]
    assert parsed.diagnostics == [(None, "timed rows left out: 1 (1 of SCRATCH_MEMORY)")]


def test_rocprof_counts_a_dispatch_once_for_all_its_counters(read):
    rows = [f"{V3[1]},{counter},1" for counter in ("SQ_WAVES", "GRBM_COUNT")]
    assert read(write(V3[0] + ",Counter_Name,Counter_Value", *rows)).columns("usec") == [(2,)]


def test_rocprof_stats_of_calls_and_copies_are_no_kernels(read):
    rows = [f"{name},2,3000,1500,1" for name in ("hipMemcpy", "MEMORY_COPY_HOST_TO_DEVICE", "KERNEL_DISPATCH", "Total")]
    parsed = read(write(*STATS, *rows))
    assert parsed.columns("category", "calls", "usec") == [("kernel", 1, 2), ("runtime", 2, 3), ("transfer", 2, 3)]
    assert len(parsed.diagnostics) == 1


def test_rocprofs_trace_and_stats_count_once(home, sql):
    assert collect(home, STATS, V3) == []
    assert sql("SELECT sum(calls) AS calls, sum(usec) AS usec FROM ops") == [{"calls": 1, "usec": 2}]


@pytest.mark.parametrize(
    ("lines", "column"),
    [
        *[(NCU, column) for column in ("Kernel Name", "Metric Name", "Metric Unit", "Metric Value")],
        *[(V1, column) for column in ("KernelName", "BeginNs", "EndNs")],
        *[(V3, column) for column in ("Kernel_Name", "Start_Timestamp", "End_Timestamp")],
        *[(STATS, column) for column in ("Name", "Calls", "TotalDurationNs")],
    ],
)
def test_a_missing_column_is_named(lines, column, read):
    with pytest.raises(InputError, match=f"no column '{column}'"):
        read(write(*without(column, lines)))


def test_proton(read):
    def node(name, *children, **metrics):
        return {"children": children, "frame": {"name": name, "type": "function"}, "metrics": metrics}

    gemm = node("gemm", count=4, device_id="1", device_type="HIP", flops16=8, **{"time (ns)": 6000})
    old = node("relu", Count=1, DeviceId="0", DeviceType="HIP", **{"Time (ns)": 500})
    timed = node("attention", node("/src/model.py:12@forward", gemm), **{"cpu_time (ns)": 9000})
    root = node("ROOT", node("layers.2", timed), old, node("lost", count=1), count=0, **{"time (ns)": 0})
    parsed = read(write(json.dumps([root, {"HIP": {"0": {"arch": "gfx90a"}}}], indent=1)))
    assert parsed.columns("device", "op", "layer_path", "calls", "usec", "details") == [
        ("rocm:1", "gemm", "layers.2/attention", 4, 6, '{"flops16": 8}'),
        ("rocm:0", "relu", None, 1, 0.5, "{}"),
    ]
    assert [message.split(":")[0] for _, message in parsed.diagnostics] == [
        "the kernel 'lost'",
        "timed scopes left out",
    ]


TENSORRT_LAYERS = {
    "/layers.2/fc/MatMul": "layers.2/fc/MatMul",
    "fc.weight + /layers.2/fc/Conv + PWN(/layers.2/act/Relu)": "layers.2",
    "Reformatting CopyNode for Input Tensor 0 to /layers.3/Conv": "layers.3/Conv",
    "{ForeignNode[/layers.4/q/MatMul.../layers.4/out/Add]}": "layers.4",
    "{ForeignNode[/layers.0/Add...SUM_9]}": "{ForeignNode[.layers.0.Add...SUM_9]}",
    "Conv_12 + Relu_13": "Conv_12 + Relu_13",
}


@pytest.mark.parametrize("count", [[{"count": 50}], []])
def test_trtexec_layers_take_the_path_that_their_nodes_share(count, read):
    layers = [{"name": name, "timeMs": 1.5, "averageMs": 0.03, "percentage": 9} for name in TENSORRT_LAYERS]
    parsed = read(write(json.dumps(count + layers)))
    assert parsed.columns("op", "layer_path", "calls", "usec") == [
        (*pair, 50, 1500) for pair in TENSORRT_LAYERS.items()
    ]


@pytest.mark.parametrize(
    "table",
    [
        [
            "Time(ms)  Avg.(ms)  Median(ms)  Time(%)  Layer",
            "1.50 0.03 0.02 100.0  a + b 2",
            "1.50 0.03 0.02 100.0  Total",
        ],
        ["  Layer   Time (ms)   Avg. Time (ms)   Time %", "a + b 2  1.50  0.03  100.0", "  Total  1.50  0.03  100.0"],
    ],
)
def test_trtexecs_printed_profile(table, read):
    log = [f"[01/02/2026-03:04:05] [I] {line}" for line in ("=== Profile (50 iterations ) ===", *table, "1 2 3 4 end")]
    parsed = read(write(*log))
    assert (parsed.columns("op", "calls", "usec"), parsed.diagnostics) == ([("a + b 2", 50, 1500)], [])
    assert "may be missing" in read(write(*log[:3])).diagnostics[0][1]
    with pytest.raises(InputError, match="no column 'Layer'"):
        read(write(*(line.replace("Layer", "") for line in log)))
