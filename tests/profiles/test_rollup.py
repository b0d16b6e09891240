import io
import os
import subprocess
import sys

import pytest

from tests.profiles.logs import batch, op, tables, write
from warehouse.loading import ops as op_stream
from warehouse.readers.formats.hexagon import log as hexagon_log
from warehouse.reports.profile.summary import profile_summary
from warehouse.store.database import Database

MATMUL = {"dims": "8:8 x 8:1 -> 8:1", "dtypes": "q4_0 x f32 -> f32", "kernel": "hmx-tiled vtcm 64"}


@pytest.fixture
def log():
    return write(
        batch(3),
        op("MUL_MAT", 30, 100, names="blk.0.w x a -> q-0", pmu=[1, 10, 0, 0, 0, 0, 0, 0], **MATMUL),
        op("ADD", 2, 200, names="q-0 x b -> l_out-0", pmu=[1, 700, 0, 0, 0, 0, 0, 0]),
        op("MUL_MAT", 41, 300, names="blk.1.w x l_out-0 -> q-1", pmu=[1, 15, 0, 0, 0, 0, 0, 0], **MATMUL),
        batch(2, device="HTP0:1"),
        op("ADD", 3, 100, names="node_7 -> node_8", device="HTP0:1"),
        op("ADD", 4, 200, names="k -> cache_k_l1 (view)", device="HTP0:1"),
        batch(1, device="HTP1"),
        op("ROPE", 20, 100, device="HTP1"),
    )


@pytest.fixture
def totals(profile, log):
    def run(*flags, key="op"):
        return [(row[key], row["tot_usec"]) for row in profile(log, *flags, "--format", "json").rows]

    return run


def test_the_piped_report(profile, log):
    assert profile(log, "-n", 2, "--width", "dims:8", "--width", "DTypes:0").out == (
        "\n# Profile Report (Top 2 Ops sorted by tot-usec)\n\n"
        "| Op      | Dims     | Tot usec | Avg usec | Avg Cycles | Max usec | Max Cycles | Count |\n"
        "| ------- | -------- | -------- | -------- | ---------- | -------- | ---------- | ----- |\n"
        "| MUL_MAT | 8:8 x... | 71.00    | 35.50    | 71000.00   | 41       | 82000      | 2     |\n"
        "| ROPE    | 4:1 x... | 20.00    | 20.00    | 40000.00   | 20       | 40000      | 1     |\n"
        "\n# Batches, which contain the ops (Top 2 sorted by tot-usec)\n\n"
        "| Op      | Dims     | Tot usec | Avg usec | Avg Cycles | Max usec | Max Cycles | Count |\n"
        "| ------- | -------- | -------- | -------- | ---------- | -------- | ---------- | ----- |\n"
        "| OPBATCH | n-ops 3  | 50.00    | 50.00    | 100000.00  | 50       | 100000     | 1     |\n"
        "| OPBATCH | n-ops 2  | 50.00    | 50.00    | 100000.00  | 50       | 100000     | 1     |\n"
    )


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], [("MUL_MAT", 71), ("ROPE", 20), ("ADD", 9)]),
        (["--sort", "op"], [("ADD", 9), ("MUL_MAT", 71), ("ROPE", 20)]),
        (["--sort", "count", "-n", 1], [("ADD", 9)]),
        (["--sort", "max-pmu", "--pmu-index", 1], [("ADD", 9), ("MUL_MAT", 71), ("ROPE", 20)]),
        (["--device", "HTP0"], [("MUL_MAT", 71), ("ADD", 9)]),
        (["--device", "HTP0:1, HTP1"], [("ROPE", 20), ("ADD", 7)]),
        (["--head", 1], [("MUL_MAT", 30), ("ROPE", 20), ("ADD", 3)]),
        (["--tail", 1, "--filter", "^ADD"], [("ADD", 6)]),
        (["--tail", 0], []),
        (["--filter", r"blk\.1\..*\|usec 41 cycles 82000 start 300 mhz 2000.0 pmu \[1,15,"], [("MUL_MAT", 41)]),
        (["--filter", "ROPE|q4_0"], [("MUL_MAT", 71), ("ROPE", 20)]),
        (["--filter", "ROPE|82000"], [("MUL_MAT", 41), ("ROPE", 20)]),
        (["--filter", "^(?!MUL|ADD|OPB)"], [("ROPE", 20)]),
        (["--filter", r"usec \d{,1} "], [("ADD", 9)]),
        (["--filter", "OPBATCH", "--device", "HTP1", "--head", 1], [("OPBATCH", 50)]),
    ],
)
def test_flags_choose_and_order_ops(flags, expected, totals):
    assert totals(*flags) == expected


def test_other_grains(totals):
    assert totals("--by", "layer", "--sort", "layer", key="layer") == [(0, 32), (1, 45), (None, 23)]
    assert totals("--by", "dtype", key="dtypes") == [("q4_0 x f32 -> f32", 71), ("f32 x f32 -> f32", 29)]
    assert totals("--by", "kernel", key="kernel") == [("hmx-tiled", 71), (None, 20), (None, 9)]


def test_each_device_is_in_one_split_report(totals, profile, log):
    assert sorted(totals("--device", "split", "--head", 2, key="device")) == [
        ("HTP0", 2),
        ("HTP0", 30),
        ("HTP0:1", 7),
        ("HTP1", 20),
    ]
    assert profile(log, "--device", "split").out.count("\n Device: HTP0") == 2


def test_counters_are_absent_where_an_op_has_none(profile, log):
    rows = tables(profile(log, "--pmu-index", 1, "--pmu-name", "stalls").out)["Profile Report"]
    assert [(row["Max stalls"], row["Avg stalls"]) for row in rows] == [
        ("15", "12.50"),
        ("n/a", "n/a"),
        ("700", "700.00"),
    ]


def test_shares_and_percentiles(profile, sql):
    path = write(*(op(usec=usec) for usec in range(101)), op("ROPE", 5050))
    (add, _) = tables(profile(path, "--stats").out)["Profile Report"]
    assert [add[name] for name in ("Share %", "P50 usec", "P95 usec", "P99 usec")] == [
        "50.00",
        "50.00",
        "95.00",
        "99.00",
    ]
    assert sql("SELECT op, p95_usec FROM op_profile('latest', grain := 'op')") == [
        {"op": "ADD", "p95_usec": 95},
        {"op": "ROPE", "p95_usec": 5050},
    ]


def test_one_shape_on_two_kernels(profile, sql):
    path = write(op(usec=9, kernel="hmx-tiled vtcm 1"), op(usec=1, kernel="hmx-tiled vtcm 2"), op(kernel="hvx-flat"))
    rows = tables(profile(path).out)["Profile Report"]
    assert [(row["Kernel"], row["Count"]) for row in rows] == [("hmx-tiled", "2"), ("hvx-flat", "1")]
    assert sql("SELECT kernels, count, tot_usec, max_usec, share_pct FROM op_rollup") == [
        {"kernels": "hmx-tiled, hvx-flat", "count": 3, "tot_usec": 20, "max_usec": 10, "share_pct": 100}
    ]


def test_long_dims_are_cut_only_while_rows_stay_distinct(profile):
    long = "64:1:32:1 x 64:256:8:1 x 64:256:8:1 -> 64:"
    alone = tables(profile(write(op(dims=long + "1"))).out)["Profile Report"]
    both = tables(profile(write(op(dims=long + "1"), op(dims=long + "2"))).out)["Profile Report"]
    assert [row["Dims"] for row in alone + both] == [long[:37] + "...", long + "1", long + "2"]


def test_totals_from_landing_equal_those_from_the_ops(profile, log, sql, monkeypatch):
    monkeypatch.setattr(hexagon_log, "CHUNK_BYTES", 300)
    monkeypatch.setattr(op_stream, "ROW_GROUP_ROWS", 2)
    flags = (log, "--pmu-index", 1, "--device", "split", "--format", "json")
    assert profile(*flags).rows == profile(*flags, "--filter", ".").rows
    assert sql("SELECT count(*) AS groups, count(DISTINCT (run_id, op, dims, dtypes)) AS keys FROM op_rollup") == [
        {"groups": 3, "keys": 3}
    ]
    assert sql("SELECT op_count, (SELECT count(DISTINCT seq) FROM ops) AS rows FROM runs") == [
        {"op_count": 6, "rows": 9}
    ]


def test_after_prune_the_rollup_stays_and_other_reports_say_why_not(cli, profile, log):
    assert cli("ingest", log, "--at", "2020-01-01").code == 0
    before = profile("latest").out
    assert cli("prune", "--older-than", "0d").code == 0
    assert profile("latest").out == before
    for flags in (
        ["--stats"],
        ["--timeline", "summary"],
        ["--compare", "latest", "--head", 1],
        ["--perfetto", "t.json"],
    ):
        refused = cli("profile", "latest", *flags)
        assert (refused.code, "`prune` has dropped them" in refused.err) == (2, True)


@pytest.mark.parametrize("again", [("profile", "--stats"), ("ingest", "--label", "old")])
def test_a_pruned_file_that_is_given_again_gets_its_rows_back(cli, sql, log, again):
    cli("ingest", log, "--label", "old")
    tables = ("runs", "ops", "spans", "op_totals", "sources", "diagnostics")
    before = [sql(f"FROM stored_{table} ORDER BY ALL") for table in tables]
    cli("prune", "--older-than", "0")
    assert sql("FROM stored_ops") == sql("FROM stored_sources") == []
    assert cli(again[0], log, *again[1:]).code == 0
    assert [sql(f"FROM stored_{table} ORDER BY ALL") for table in tables] == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--pmu-index", 9], "pmu-index"),
        (["--pmu-index", 0, "--device", "HTP1"], "no PMU counter 0"),
        (["--sort", "avg-pmu"], "--pmu-index"),
        (["--filter", "("], "not a regular expression"),
        (["--head", 1, "--tail", 1], "exclude each other"),
        (["--device", "HTP"], "Its devices are HTP0, HTP0:1, HTP1"),
        (["--compare", "latest", "--timeline", "bubbles"], "different reports"),
        (["--compare", "latest", "--device", "split"], "cannot split"),
        (["--history", "AD"], "The nearest are ADD"),
        (["--perfetto", "./profile.log"], "would overwrite"),
        (["--perfetto", "no/such/folder.json"], "cannot write it"),
    ],
)
def test_bad_flags(flags, message, cli, log):
    refused = cli("profile", log, *flags)
    assert (refused.code, refused.out) == (2, "")
    assert message in refused.err


def test_inputs_without_ops(cli):
    results = write("benchmark,value,unit", "a,1,s", name="results.csv")
    for path, message in [(write("hello"), "no benchmark results"), (".", "folder"), (results, "no op profile")]:
        refused = cli("profile", path)
        assert (refused.code, message in refused.err) == (2, True)


def test_standard_input(profile, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"{op()}\n".encode())))
    assert profile("-", "--format", "json").rows[0]["tot_usec"] == 10


def test_text_from_a_log_cannot_steer_the_terminal_or_the_markdown(profile):
    out = profile(write(op(dims="<b>\x07*", device="A\x07")), "--device", "split").out
    assert "\x07" not in out
    assert r"&lt;b>\\x07\*" in out


def test_history_is_in_order_of_time_and_within_a_host(cli, profile):
    for usec, day, host in [(30, 3, "a"), (10, 1, "a"), (99, 4, "b"), (15, 2, "a")]:
        cli("ingest", write(op(usec=usec)), "--at", f"2026-01-0{day}", "--host", host)
    rows = profile("latest", "--history", "ADD", "--format", "json").rows
    assert [(row["position"], row["avg_usec"], row["per_call_pct"]) for row in rows] == [
        (1, 10, None),
        (2, 15, 50),
        (3, 30, 100),
    ]
    assert tables(profile("latest", "--history", "ADD").out)["History of ADD"][2]["Per call %"] == "+100.00%"


def test_the_rollup_that_a_flow_publishes(cli, log, home):
    (run,) = cli("ingest", log, "--format", "json").rows
    with Database(home) as database:
        assert "71.00" in profile_summary(database, run["run_id"], top=20).markdown()


def test_a_report_on_a_landed_log_does_not_import_polars(profile, log):
    profile(log)
    command = [sys.executable, "-X", "importtime", "-m", "benchhouse", "profile", log]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ, check=True)
    assert "MUL_MAT" in done.stdout
    assert " polars" not in done.stderr
