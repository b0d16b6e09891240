import pytest

from tests.profiles.logs import write
from tests.readers.inputs import fixture
from warehouse.errors import InputError

HEADER = "Name  Self CPU %  Self CPU  CPU total %  CPU total  CPU time avg  Self CUDA  Self CUDA %  CUDA total  CUDA time avg  # of Calls"  # noqa: E501
TOTALS = ["Self CPU time total: 1.600ms", "Self CUDA time total: 2.000s"]


def row(name, cpu, gpu, calls=2):
    return f"  {name}  1.00%  {cpu}  1.00%  {cpu}  1.000us  {gpu}  1.00%  {gpu}  1.000us  {calls}  "


ROWS = [
    row("ProfilerStep*", "50.000us", "0.000us"),
    row("forward", "50.000us", "0.000us"),
    row("aten::mm", "1.500ms", "1.500s"),
    row("forward", "0.000us", "2.100s"),
    row("void gemm<float>(int, ...", "0.000us", "1.500s", 4),
    row("Memcpy HtoD (Pageable -> Device)", "0.000us", "500.000ms"),
]
OPS = [
    ("cpu", "host", "forward", 2, 50),
    ("cpu", "host", "aten::mm", 2, 1500),
    ("cuda", "kernel", "void gemm<float>(int, ...", 4, 1_500_000),
    ("cuda", "transfer", "Memcpy HtoD (Pageable -> Device)", 2, 500_000),
]


@pytest.mark.parametrize("again", [[], [HEADER, *ROWS[::-1], *TOTALS]], ids=["once", "sorted-again"])
def test_gpu_time_counts_once(again, read):
    parsed = read(write("-----  -----", HEADER, "-----  -----", *ROWS, "-----  -----", *TOTALS, *again))
    assert (parsed.columns("device", "category", "op", "calls", "usec"), parsed.diagnostics) == (OPS, [])


@pytest.mark.parametrize("space", [" ", "\xa0"])
def test_a_table_that_pytorch_printed(space, read):
    """PyTorch 2.13, with group_by_input_shape."""
    printed = fixture("torch-key-averages.txt")
    parsed = read(write(printed.replace(" ", space)))
    assert (len(parsed.ops), parsed.diagnostics) == (21, [])
    assert [row[1:] for row in parsed.columns("op", "dims", "calls", "usec") if row[0] == "aten::addmm"] == [
        ("64 x 32:64 x 64:64 x () x ()", 2, 88.932),
        ("8 x 32:64 x 64:8 x () x ()", 2, 11.418),
    ]


def test_rows_that_are_missing_are_noticed(read):
    assert read(write(HEADER, *ROWS[:-1], *TOTALS)).diagnostics == [
        (1, "the rows have 1,500,000 us of the 2,000,000 us on the CUDA; print it with row_limit=-1")
    ]
    cut = read(write(HEADER, *ROWS[:2], row("aten::mm", "1.500ms", "1.500s", 25)[:-3], end=""))
    assert cut.columns("op") == [("forward",)]
    assert [line for line, _ in cut.diagnostics] == [4, 1, 1]


def test_two_profiles_in_a_file_are_doubted(read):
    parsed = read(write(HEADER, *ROWS, *TOTALS, HEADER, *ROWS, TOTALS[0], "Self CUDA time total: 2.001s"))
    assert len(parsed.ops) == 8
    assert "2 profiles are added up" in parsed.diagnostics[0][1]


@pytest.mark.parametrize("column", ["Name", "Self CPU", "# of Calls"])
def test_a_missing_column_is_named(column, read):
    header = "  ".join(cell for cell in HEADER.split("  ") if cell != column)
    with pytest.raises(InputError, match=f"no column '{column}'"):
        read(write(header, *ROWS, *TOTALS))
