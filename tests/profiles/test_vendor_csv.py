"""Synthetic files in the layouts of msprof, torch_npu and nsys."""

import csv
import io
import json
from pathlib import Path

import pytest

from tests.profiles.logs import write
from warehouse.errors import InputError
from warehouse.loading.assembly import RunAssembly
from warehouse.loading.run import Run
from warehouse.readers.input.source import Source
from warehouse.readers.registry import readers_for
from warehouse.store.landing import Landing

OP_SUMMARY = (
    "Device_id,Stream ID,Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us),Task Wait Time(us),"
    "Input Shapes,Input Data Types,Output Shapes,Output Data Types,aicore_time(us)"
)
MATMUL = '3,2,layers.4.mm,MatMul,AI_CORE,1736405443881410.321\t,50.5,9,"""32,8;""",FLOAT;INT64,"""32,1""",FLOAT,49.1'
REDUCE = "3,N/A,hcom_allReduce__1,hcom_allReduce_,HCCL,1736405443881420,700,0,N/A,N/A,N/A,N/A,N/A"
DETAILS = "Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait Time(us)"
KERNELS = "Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name"
GEMM = '90.0,9000,3,3000.0,2500.0,2000,4500,1.0,"gemm<float, 2>(int, int)"'
TRACE = [
    "Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Bytes (MB),Device,Ctx,Strm,Name",
    "100,700,1,,None,,,,,0.5,Some GPU (1),1,7,[CUDA memcpy Host-to-Device]",
    '900,2000,2,4,1,1,64,2,1,None,Some GPU (1),1,7,"gemm<float, 2>(int, int)"',
]


def collect(home, *files):
    """Lands the files as one run, as a flow does, and gives the diagnostics."""
    with Landing(home, "all") as landing:
        assembly = RunAssembly(landing, "all")
        for index, lines in enumerate(files):
            source = Source(Path(write(*lines, name=f"{index}.csv")))
            assembly.read(source, readers_for(source))
        assembly.finish(Run("all", "all"))
        landing.commit()
    return [warning.partition(": ")[2] for warning in assembly.warnings]


def without(column, lines):
    """The lines of a CSV table, less one column."""
    rows, text = list(csv.reader(lines)), io.StringIO()
    place = rows[0].index(column)
    csv.writer(text).writerows(row[:place] + row[place + 1 :] for row in rows)
    return text.getvalue().splitlines()


def test_op_summary(cli, sql):
    assert cli("ingest", write(OP_SUMMARY, MATMUL, REDUCE, end="\r\n")).code == 0
    matmul, reduce = sql("FROM ops ORDER BY seq")
    fields = ("device", "op", "layer", "dims", "dtypes", "kernel", "usec", "start_ns", "thread")
    assert [matmul[name] for name in fields] == [
        *("npu:3", "MatMul", 4, "32:8 x () -> 32:1", "FLOAT x INT64 -> FLOAT", "AI_CORE"),
        *(50.5, 1736405443881410321, 2),
    ]
    assert json.loads(matmul["details"]) == {"Task Wait Time(us)": "9", "aicore_time(us)": "49.1"}
    assert (reduce["category"], reduce["dims"]) == ("collective", None)
    assert sql("SELECT list(share_pct) AS shares FROM op_rollup") == [{"shares": [100, 100]}]


def test_without_types_ops_go_by_name_and_bad_rows_are_reported(read):
    rows = ["add_1,N/A,N/A,1,2.5,0", "a,A,N/A,1,N/A,0", "b,B,N/A,1,-3,0", "c,C,N/A,1,0.25"]
    parsed = read(write(DETAILS.replace("Duration(us)", "Duration(ms)"), *rows))
    assert parsed.columns("op", "usec") == [("add_1", 2500), ("C", 250)]
    assert [line for line, _ in parsed.diagnostics] == [3, 4, 5]
    assert "may be another column's" in parsed.diagnostics[-1][1]


def test_numbers_that_a_spreadsheet_wrote(read):
    rows = ["a;A;X;1,7364E+15;50,621;0", "b;B;X;1;1.234,5;0"]
    assert read(write(DETAILS.replace(",", ";"), *rows)).columns("usec") == [(50.621,), (1234.5,)]
    assert read(write(DETAILS, 'a,A,X,1,"1,234.5",0')).columns("usec") == [(1234.5,)]
    grouped = write(KERNELS.replace(",", ";"), "90,0;1.234.000;1.000;1.234,0;1,0;1;2.500;1,0;k")
    assert read(grouped).columns("usec", "calls", "max_usec") == [(1234, 1000, 2.5)]
    with pytest.raises(InputError, match="decimals or thousands"):
        read(write(DETAILS, 'a,A,X,1,"1,234",0'))


def test_ids_that_a_data_frame_made_floats(read):
    parsed = read(write(OP_SUMMARY.replace("Device_id", "Device Id"), MATMUL.replace("3,2,", "3.0,2.0,", 1)))
    assert parsed.columns("device", "thread") == [("npu:3", 2)]


def test_a_folder_has_all_its_slices_and_one_kind_of_file(read):
    Path("prof/output").mkdir(parents=True)
    write(OP_SUMMARY, MATMUL, name="prof/output/op_summary_slice_0_20260101.csv")
    write(OP_SUMMARY, REDUCE, name="prof/output/op_summary_slice_1_20260101.csv")
    write(OP_SUMMARY, REDUCE, name="prof/output/op_summary_slice_1_20260102.csv")
    write(OP_SUMMARY, MATMUL, name="prof/output/op_statistic_20260101.csv")
    assert read("prof").columns("usec") == [(50.5,), (700,)]
    for rank in ("rank0", "rank1"):
        Path("prof", rank).mkdir()
        write(DETAILS, "a,A,X,1,2,0", name=f"prof/{rank}/kernel_details.csv")
    assert read("prof").columns("device", "usec") == [("npu:0", 2), ("npu:1", 2)]


def test_a_summary_row_keeps_its_calls(profile):
    (row,) = profile(write(KERNELS, GEMM), "--stats", "--format", "json").rows
    assert [row[name] for name in ("op", "count", "tot_usec", "avg_usec", "max_usec", "p50_usec")] == [
        *("gemm<float, 2>(int, int)", 3, 9, 3, 4.5, None)
    ]


def test_old_headers_and_other_units(read):
    parsed = read(write("Time(%),Total Time (ms),Instances,Average,Minimum,Maximum,Name", "100,1.5,2,0.75,0.5,1,k"))
    assert parsed.columns("usec", "calls", "max_usec") == [(1500, 2, 1000)]


def test_other_reports_in_captured_output_are_not_kernels(read):
    parsed = read(
        write(
            "Processing [run.sqlite] with [cuda_api_sum.py]...",
            *(KERNELS.replace("Instances", "Num Calls"), "1,5,1,5,5,5,5,0,cudaMalloc", ""),
            *(KERNELS, GEMM, "", "Processing [run.sqlite] with [nvtx_sum.py]..."),
            *(KERNELS.replace("Name", "Range"), "1,5,1,5,5,5,5,0,step"),
        )
    )
    assert parsed.columns("usec") == [(9,)]
    ((_, warning),) = parsed.diagnostics
    assert "left out: 2 (1 of the report with the column Num Calls, 1 of the report with the column Range)" in warning


def test_a_trace_wins_over_its_summary(read, home, sql):
    expected = [("cuda:1", "copy", None, 0.7), ("cuda:1", "kernel", "grid 4:1:1 block 64:2:1", 2)]
    assert read(write(KERNELS, GEMM, "", *TRACE)).columns("device", "category", "dims", "usec") == expected
    (warning,) = collect(home, [KERNELS, GEMM], TRACE)
    assert "does not add up" in warning
    assert [tuple(row.values()) for row in sql("SELECT device, category, dims, usec FROM ops ORDER BY seq")] == expected


SAME_MATMUL = "layers.4.mm,MatMul,AI_CORE,1736405443881410.321,50.5,9"


@pytest.mark.parametrize(
    ("files", "calls", "usec", "diagnostics"),
    [
        ([[OP_SUMMARY, MATMUL, REDUCE], [DETAILS, SAME_MATMUL]], 2, 750.5, 1),
        ([[DETAILS, SAME_MATMUL], [DETAILS, SAME_MATMUL.replace(".321", ".322")]], 2, 101, 0),
        ([TRACE, TRACE], 2, 2.7, 1),
        ([[KERNELS, GEMM], [KERNELS, GEMM]], 3, 9, 1),
        ([[KERNELS, "100,2000,1,2000,2000,2000,2000,0,gemm"], TRACE], 2, 2.7, 0),
    ],
    ids=["two-views", "two-ranks", "trace-twice", "summary-twice", "summary-with-short-names"],
)
def test_an_op_in_two_files_of_a_run_counts_once(files, calls, usec, diagnostics, home, sql):
    assert len(collect(home, *files)) == diagnostics
    assert sql("SELECT sum(count) AS calls, sum(tot_usec) AS usec FROM op_rollup") == [
        {"calls": calls, "usec": pytest.approx(usec)}
    ]


def test_the_aligned_table_is_refused_with_the_command_that_helps(read):
    with pytest.raises(InputError, match="--format csv"):
        read(
            write(
                " Time (%)  Total Time (ns)  Instances  Avg (ns)   Name",
                "    100.0            2,272          1   2,272.0   k",
            )
        )


@pytest.mark.parametrize(
    ("lines", "column", "name"),
    [
        *[([KERNELS, GEMM], column, column.partition(" (")[0]) for column in ("Total Time (ns)", "Instances", "Name")],
        *[(TRACE, column, column.partition(" (")[0]) for column in ("Duration (ns)", "GrdX", "Name")],
        ([OP_SUMMARY, MATMUL], "Task Duration(us)", "Task Duration"),
        ([OP_SUMMARY, MATMUL], "Op Name", "Op Name"),
        ([DETAILS, SAME_MATMUL], "Duration(us)", "Duration"),
        ([DETAILS, SAME_MATMUL], "Name", "Name"),
    ],
)
def test_a_missing_column_is_named(lines, column, name, read):
    with pytest.raises(InputError, match=f"no column '{name}'"):
        read(write(*without(column, lines)))


def test_layers_and_collectives_in_kernel_names(read):
    names = ["layers.2/gemm", "aten::mm, op_id = 7/gemm", "apply<&operator/>(int)", "ncclDevKernel_AllReduce_Sum"]
    parsed = read(write(KERNELS, *(f'1,5,1,5,5,5,5,0,"{name}"' for name in names)))
    assert parsed.columns("category", "op", "names", "layer_path") == [
        ("kernel", "gemm", None, "layers.2"),
        ("kernel", "gemm", "aten::mm", "aten::mm"),
        ("kernel", "apply<&operator/>(int)", None, None),
        ("collective", "ncclDevKernel_AllReduce_Sum", None, None),
    ]


def test_ascend_scopes_are_layers_and_a_collective_has_no_counters(read):
    rows = ["/layers.1/fc/MatMul,MatMul,AI_CORE,1,2,0", "hcom_allReduce__868_2_1,N/A,HCCL,5,2,0"]
    assert read(write(DETAILS, *rows)).columns("op", "layer_path") == [
        ("MatMul", "layers.1/fc/MatMul"),
        ("hcom_allReduce_", None),
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_the_npu_trace_and_its_csv_count_once(order, home, sql):
    spans = [{"cat": "cpu_op", "name": f"aten::op{start}", "ts": start, "dur": 1} for start in range(9)]
    spans += [
        {"name": "mm_MatMul", "pid": 5, "ts": "20.001", "dur": 4, "args": {"Task Type": "AI_CORE"}},
        {"name": "mm_MatMul", "pid": 5, "ts": "30.001", "dur": 2.0006, "args": {"Task Type": "AI_CORE"}},
    ]
    trace = [json.dumps([span | {"ph": "X"} for span in spans])]
    table = [DETAILS, "mm_MatMul,MatMul,AI_CORE,20.001,4,0", "mm_MatMul,MatMul,AI_CORE,30.000,2.000,0"]
    (warning,) = collect(home, *[trace, table][::order])
    assert warning.startswith("2 of its ops are also in")
    counts = sql("SELECT category, count(*) AS calls FROM ops GROUP BY ALL ORDER BY ALL")
    assert counts == [{"category": "host", "calls": 9}, {"category": "op", "calls": 2}]
