import errno
import fcntl
import os
import random
import time
from datetime import UTC, datetime, timedelta

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

import benchhouse
from tests.store.helpers import WHOLE, contents, data_files, land, land_all, log_entries, result_file, whole
from warehouse.store.database import Database
from warehouse.store.delta import parquet
from warehouse.store.delta.log import Snapshot
from warehouse.store.landing import Landing
from warehouse.store.tables import RUN_TABLES
from warehouse.store.upkeep import compaction
from warehouse.store.upkeep.cleanup import clean_up, clean_up_if_due


def on_disk(home):
    return {
        run_id for path in data_files(home) for run_id in pq.read_table(path, partitioning=None)["run_id"].to_pylist()
    }


def age(paths, days):
    for path in paths:
        os.utime(path, (time.time() - days * 86400,) * 2)


def test_landing_keeps_the_number_of_files_down(home, monkeypatch):
    monkeypatch.setattr(compaction, "DUE_AT_FILES", 4)
    names = [f"run{number}" for number in range(9)]
    land_all(home, names)
    assert max(len(Snapshot(home).files(table)) for table in RUN_TABLES) < 4
    assert contents(home) == whole(*names)


def test_a_failed_compaction_does_not_fail_the_landing(home, monkeypatch, caplog):
    monkeypatch.setattr(compaction, "DUE_AT_FILES", 4)
    land_all(home, "abc")
    damaged = data_files(home, "ops")
    for path in damaged:
        path.write_bytes(b"")
    assert land(home, "d")
    assert "could not be compacted" in caplog.text
    assert "benchhouse check" in caplog.text


def test_compact_leaves_a_file_a_table(home, cli):
    land_all(home, "abc")
    (report,) = cli("compact", "--grace", "0", "--format", "json").rows
    assert (report["files_before"], report["files_after"]) == (3 * len(RUN_TABLES), len(RUN_TABLES))
    assert len(data_files(home)) == len(RUN_TABLES)
    assert contents(home) == whole(*"abc")
    assert cli("check").code == 0


def test_a_query_about_one_run_reads_only_its_row_groups(home, cli, monkeypatch):
    """The other row groups are overwritten, so reading one would fail."""
    monkeypatch.setattr(parquet, "ROW_GROUP_BYTES", 1)
    rows = 8192
    with Database(home) as database:
        for name in ("cccc", "aaaa", "dddd", "bbbb"):
            with Landing(database, name) as landing:
                landing.add("runs", [{"run_id": name, "status": "ok", "label": f"label-{name}"}])
                landing.add("ops", pa.table({"run_id": [name] * rows, "seq": random.sample(range(rows), rows)}))
                landing.commit()
    in_order = "SELECT list(seq) FROM stored_ops WHERE run_id = 'bbbb'"
    before = cli("sql", in_order).out
    cli("compact", "--grace", "0")
    (path,) = data_files(home, "ops")
    footer = pq.read_metadata(path)
    assert footer.num_row_groups == 4
    with path.open("r+b") as file:
        for chunk in (footer.row_group(group).column(i) for group in (0, 2, 3) for i in range(footer.num_columns)):
            file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
            file.write(b"\xff" * chunk.total_compressed_size)
    assert cli("sql", in_order).out == before
    joined = "SELECT sum(seq) AS total FROM stored_ops JOIN selected_runs('label-bbbb') USING (run_id)"
    assert cli("sql", joined, "--format", "json").rows == [{"total": sum(range(rows))}]
    assert cli("sql", "SELECT sum(seq) FROM stored_ops").code == 1


def test_an_open_connection_keeps_its_files(home, cli):
    land_all(home, ["aaaa", "bbbb"])
    connection = benchhouse.connect()
    cli("forget", "aaaa")
    assert "--grace 0" in cli("compact").err
    assert connection.sql("SELECT count(*) FROM results").fetchall() == [(4,)]
    del connection
    cli("compact")
    assert on_disk(home) == {"bbbb"}


def test_forget_hides_a_run_at_once_and_compact_deletes_its_bytes(home, cli):
    land_all(home, ["aaaa", "bbbb"]), cli("compact"), land(home, "cccc", status="failed")
    assert [row["run_id"] for row in cli("forget", "aaaa", "--format", "json").rows] == ["aaaa"]
    assert cli("forget", "cccc").code == 0
    assert contents(home) == whole("bbbb")
    assert on_disk(home) == {"aaaa", "bbbb", "cccc"}
    cli("compact")
    assert on_disk(home) == {"bbbb"}
    assert land(home, "aaaa")


def test_forget_removes_several_runs_only_when_told_to(home, cli):
    land(home, "aaaa", label="x"), land(home, "bbbb", label="x"), land(home, "cccc")
    refused = cli("forget", "x")
    assert (refused.code, "aaaa" in refused.err, "--all" in refused.err) == (2, True, True)
    assert cli("forget", "nothing").code == 2
    assert len(contents(home)) == 3
    assert cli("forget", "x", "--all").code == 0
    assert contents(home) == whole("cccc")


def test_the_clean_up_waits_out_the_grace_period(home, cli):
    land_all(home, ["aaaa", "bbbb"])
    age(data_files(home), days=30)
    cli("forget", "aaaa")
    stray = data_files(home, "ops")[0].with_name("unfinished-0.parquet")
    stray.write_bytes(b"a writer is at work")
    assert clean_up(Snapshot(home)) == []
    age((home / "warehouse" / "_manifests").iterdir(), days=2)
    assert len(clean_up(Snapshot(home))) == len(RUN_TABLES)
    clean_up(Snapshot(home), timedelta(0))
    assert stray.exists()
    age([stray], days=2)
    clean_up(Snapshot(home))
    assert not stray.exists()
    assert contents(home) == whole("bbbb")
    assert cli("check").code == 0


def test_old_entries_of_the_log_go_and_an_old_reader_catches_up(home, cli):
    land(home, "a")
    reader = Snapshot(home)
    land(home, "b"), cli("compact"), land(home, "c")
    age((home / "warehouse" / "_delta_log").iterdir(), days=30)
    before = len(log_entries(home))
    clean_up(Snapshot(home))
    assert len(log_entries(home)) < before
    assert contents(home) == whole(*"abc")
    reader.refresh()
    assert reader.active == Snapshot(home).active
    assert cli("check").code == 0


def test_prune_drops_the_raw_data_of_old_runs_only(home, cli):
    land(home, "old", started_at=datetime.now(UTC) - timedelta(days=91)), land(home, "new"), cli("compact")
    planned = cli("prune", "--older-than", "90d", "--dry-run", "--format", "json").rows
    assert planned == [{"table": table, "runs": 1, "rows": 2} for table in ("ops", "spans", "sources")]
    assert contents(home) == whole("old", "new")
    cli("prune", "--older-than", "12w", "--only", "spans")
    assert set(WHOLE) - set(contents(home)["old"]) == {"spans"}
    cli("prune", "--older-than", "90d")
    kept = {table: rows for table, rows in WHOLE.items() if table not in ("ops", "spans", "sources")}
    assert contents(home) == {"old": kept, "new": WHOLE}
    assert cli("check").code == 0


@pytest.mark.parametrize("flags", [["6m"], ["90"], ["-1d"], ["1d", "--only", "results"]])
def test_prune_refuses_what_it_might_misread(home, cli, flags):
    land(home, "old", started_at=datetime(2001, 1, 1, tzinfo=UTC))
    assert cli("prune", "--older-than", *flags).code == 2
    assert contents(home) == whole("old")


def test_a_connection_left_open_for_days_keeps_its_files_for_a_week(home, cli):
    land_all(home, ["aaaa", "bbbb"])
    connection = benchhouse.connect()
    cli("forget", "aaaa")
    age((home / "warehouse" / "_manifests").iterdir(), days=3)
    clean_up_if_due(Snapshot(home))
    cli("compact")
    assert connection.sql("SELECT count(*) FROM results").fetchall() == [(4,)]
    age((home / "warehouse" / "_manifests").iterdir(), days=8)
    cli("compact")
    assert on_disk(home) == {"bbbb"}


def test_outside_readers_survive_compact_and_lose_only_what_was_forgotten(home, cli):
    land_all(home, ["aaaa", "bbbb"])
    cli("compact", "--grace", "0")
    land_all(home, ["cccc", "dddd"])
    shell = duckdb.connect()
    shell.execute(cli("sql", "--attach").out)
    scan = pl.scan_delta(home / "warehouse").filter(pl.col("tbl") == "sources").select("run_id")

    def seen():
        return {row[0] for row in shell.sql("SELECT run_id FROM stored_sources").fetchall()}

    assert len(seen()) == scan.collect()["run_id"].n_unique() == 4
    assert cli("compact").code == 0
    assert len(seen()) == scan.collect()["run_id"].n_unique() == 4
    assert cli("forget", "aaaa").code == cli("forget", "cccc").code == cli("compact").code == 0
    assert seen() == set(scan.collect()["run_id"]) == {"bbbb", "dddd"}
    on_disk = {run_id for path in data_files(home) for run_id in pq.read_table(path)["run_id"].to_pylist()}
    assert (on_disk, cli("check").code) == ({"bbbb", "dddd"}, 0)


def test_files_that_another_delta_tool_has_merged_are_taken_over(home, cli):
    land_all(home, ["aaaa", "bbbb"])
    DeltaTable(home / "warehouse").optimize.compact()
    land(home, "cccc")
    assert cli("compact").code == cli("check", "--repair").code == cli("forget", "bbbb").code == 0
    assert (contents(home), cli("check").code) == (whole("aaaa", "cccc"), 0)


def test_a_file_system_without_hard_links_is_named(cli, monkeypatch):
    def refuse(*paths):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    refused = cli("ingest", result_file("r.json"))
    assert (refused.code, "has no hard links" in refused.err) == (2, True)


def test_the_drives_cache_is_flushed_where_fsync_does_not(home, monkeypatch):
    asked = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(
        fcntl, "fcntl", lambda descriptor, command: asked.append((os.fstat(descriptor).st_ino, command))
    )
    land(home, "aaaa")
    assert {(path.stat().st_ino, 51) for path in (*data_files(home), *log_entries(home))} <= set(asked)
