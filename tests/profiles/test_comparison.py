import pytest

from tests.profiles.logs import CLOSING, batch, op, span, tables, write
from warehouse.errors import InputError


@pytest.fixture
def pair():
    a = write(batch(4), op("MUL_MAT", 100), op("MUL_MAT", 100), op("ADD", 10), op("MUL", 5), CLOSING, name="a.log")
    b = write(batch(4), op("MUL_MAT", 90), op("MUL_MAT", 61), op("ADD", 11), op("ROPE", 7), CLOSING, name="b.log")
    return a, "--compare", b


def test_summary_and_tables(profile, pair):
    out = profile(*pair).out
    assert (
        "  Ops          : A 4  B 4\n"
        "  Tot op usec  : A 215  B 169  delta -46 (-21.40%)\n"
        "  Per call     : -22.86% over the shapes that both ran\n"
        "  OPBATCH      : A 1 / 50 usec  B 1 / 50 usec\n"
        "  Avg op mhz   : A 2000.0  B 2000.0\n\n"
    ) in out
    found = tables(out)
    assert [(row["Op"], row["Delta usec"], row["Delta %"]) for row in found["Per-Op Rollup"]] == [
        ("MUL_MAT", "-49", "-24.50%"),
        ("ROPE", "+7", "n/a"),
        ("MUL", "-5", "-100.00%"),
        ("ADD", "+1", "+10.00%"),
    ]
    assert [(row["Avg usec B"], row["Delta %"]) for row in found["Per-Group Compare"]] == [
        ("75.50", "-24.50%"),
        ("11.00", "+10.00%"),
    ]
    assert [(row["Op"], row["Tot usec"]) for row in found["Groups only in A"]] == [("MUL", "5")]
    assert [(row["Op"], row["Tot usec"]) for row in found["Groups only in B"]] == [("ROPE", "7")]


def test_min_delta_and_filters(profile, pair):
    def ops(*flags):
        return [row["op"] for row in profile(*pair, *flags, "--format", "json").rows]

    assert ops("--min-delta", 10) == ["MUL_MAT", "ROPE", "MUL", "ADD"]
    assert ops("--min-delta", 10.1) == ["MUL_MAT", "ROPE", "MUL"]
    assert ops("--filter", "^MUL", "--tail", 1) == ["MUL_MAT", "MUL"]


def test_a_longer_log_at_the_same_speed_has_no_change_per_call(profile):
    prompt, token = op("MUL_MAT", 900, dims="8:8 x 8:99 -> 8:99"), op("MUL_MAT", 50)
    out = profile(write(prompt, token, name="a.log"), "--compare", write(prompt, *[token] * 20, name="b.log")).out
    assert "Per call     : +0.00%" in out
    (row,) = tables(out)["Per-Op Rollup"]
    assert (row["Delta %"], row["Per call %"]) == ("+100.00%", "+0.00%")


def test_the_clock_ignores_ops_of_no_time(profile):
    path = write(op(usec=0, cycles=500), op(usec=10, cycles=21120))
    assert "Avg op mhz   : A 2112.0  B 2112.0" in profile(path, "--compare", path).out


def test_a_changed_kernel_is_shown(profile):
    a, b = write(op(kernel="hmx-tiled vtcm 1"), name="a.log"), write(op(kernel="hvx-flat vtcm 1"), name="b.log")
    (row,) = tables(profile(a, "--compare", b).out)["Per-Group Compare"]
    assert (row["Kernel A"], row["Kernel B"]) == ("hmx-tiled", "hvx-flat")


def test_warnings_about_incomplete_logs(profile):
    a = write(batch(1), op(), "llama_perf_context_print: total time = 1 ms", name="a.log")
    b = write(batch(1), op(), batch(5), op(), name="b.log")
    assert [line.strip() for line in profile(a, "--compare", b).out.split("\n") if "WARNING" in line] == [
        "WARNING: OPBATCH counts differ (A 1, B 2), one log may be incomplete",
        "WARNING: log B has no common_perf_print line, run may be incomplete",
        "WARNING: log B lacks 4 ops that its batches ran, so it is incomplete",
    ]
    assert "lacks 4 ops" in profile(a, "--compare", b, "--format", "json").err


def test_op_delta_averages_over_the_runs_that_have_a_profile(cli, sql):
    for label, lines in [
        ("a", [batch(2), op(usec=10), op("ROPE", 4)]),
        ("a", [op(usec=20)]),
        ("a", ["benchmark,value,unit", "x,1,s"]),
        ("b", [op(usec=12), op(usec=24)]),
        ("none", ["benchmark,value,unit", "x,2,s"]),
    ]:
        assert cli("ingest", write(*lines), "--label", label).code == 0
    columns = "op, count_a, count_b, tot_usec_a, tot_usec_b, delta_usec, delta_pct, per_call_pct"
    assert [tuple(row.values()) for row in sql(f"SELECT {columns} FROM op_delta('a', 'b') ORDER BY op")] == [
        ("ADD", 1, 2, 15, 36, 21, 140, 20),
        ("ROPE", 0.5, 0, 2, 0, -2, -100, None),
    ]
    assert sql("FROM op_delta('a', 'none')") == []
    assert list(cli("profile", "a", "--compare", "b", "--format", "json").rows[0]) == list(
        sql("FROM op_delta('a', 'b')")[0]
    )


@pytest.mark.parametrize("lines", [[], ["benchmark,value,unit", "x,1,s"], [op()]], ids=["empty", "no ops", "ops"])
def test_a_mistyped_selector_is_an_error(lines, cli, sql):
    if lines:
        assert cli("ingest", write(*lines), "--label", "real").code == 0
    refused = cli("profile", "typo")
    assert (refused.code, 'no run matches "typo"' in refused.err) == (2, True)
    for sides in ("'typo', 'real'", "'real', 'typo'"):
        with pytest.raises(InputError, match="no run matches"):
            sql(f"FROM op_delta({sides})")


@pytest.mark.parametrize("macro", ["op_profile", "thread_busy", "thread_idle", "bubbles"])
def test_a_mistyped_selector_is_an_error_in_other_macros(macro, cli, sql):
    cli("ingest", write(batch(1), op(), *span("DMA", 0, 1, 2)))
    with pytest.raises(InputError, match="no run matches"):
        sql(f"FROM {macro}('typo')")
