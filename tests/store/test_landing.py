import json
import os
import shutil
import sys

import polars as pl
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

from tests.store.helpers import WHOLE, contents, data_files, land, log_entries, result_file, stage, whole
from warehouse.errors import StoreError
from warehouse.home import local_folder, resolve_home
from warehouse.store.database import Database
from warehouse.store.delta.change import Change
from warehouse.store.delta.log import Snapshot
from warehouse.store.landing import Landing
from warehouse.store.tables import FORMAT_VERSION, RUN_TABLES, TABLES
from warehouse.store.upkeep.removal import forget


def test_a_run_is_invisible_until_its_commit_and_whole_after_it(home):
    with Landing(home, "a") as landing:
        stage(landing, "a")
        assert contents(home) == {}
        assert landing.commit()
    assert contents(home) == whole("a")


def test_an_abandoned_landing_leaves_no_file(home):
    with pytest.raises(KeyError), Landing(home, "a") as landing:
        stage(landing, "a")
        raise KeyError
    assert not list(home.rglob("*.parquet"))


def test_an_input_lands_once(home):
    assert land(home, "a")
    assert not land(home, "a")
    assert contents(home) == whole("a")
    assert len(data_files(home)) == len(RUN_TABLES)


@pytest.fixture
def overtaken(monkeypatch):
    """Runs a rival's write between the next writer's last look at the log and its commit."""

    def arrange(rival):
        original = Change._try_commit

        def late(self, changes_rows):
            monkeypatch.setattr(Change, "_try_commit", original)
            rival()
            return original(self, changes_rows)

        monkeypatch.setattr(Change, "_try_commit", late)

    return arrange


def test_an_input_known_to_be_absent_is_looked_for_once_anyone_has_written(home):
    land(home, "earlier")
    snapshot = Snapshot(home)
    with Landing(snapshot, "a", absent_at=snapshot.version) as landing:
        stage(landing, "a")
        land(home, "a")
        assert not landing.commit()
    assert contents(home) == {"earlier": WHOLE, "a": WHOLE}


def test_of_two_racing_landings_of_one_input_one_lands(home, overtaken):
    overtaken(lambda: land(home, "a"))
    assert not land(home, "a")
    assert contents(home) == whole("a")


def test_a_landing_that_loses_a_race_to_another_input_tries_again(home, overtaken):
    overtaken(lambda: land(home, "b"))
    assert land(home, "a")
    assert contents(home) == whole("a", "b")


def test_forgetting_follows_rows_that_a_compaction_moved_meanwhile(home, overtaken, cli):
    land(home, "a"), land(home, "b")
    overtaken(lambda: cli("compact"))
    with Database(home) as database:
        forget(database, ["a"])
    assert contents(home) == whole("b")


def test_a_compaction_does_not_bring_back_a_run_forgotten_meanwhile(home, overtaken, cli):
    land(home, "aaaa"), land(home, "bbbb")
    overtaken(lambda: cli("forget", "aaaa"))
    assert cli("compact").code == 0
    assert contents(home) == whole("bbbb")


def test_a_commit_that_only_seemed_to_fail_keeps_its_files(home, monkeypatch):
    original = DeltaTable.create_write_transaction

    def answer_lost(*arguments, **options):
        original(*arguments, **options)
        raise OSError("connection reset")

    monkeypatch.setattr(DeltaTable, "create_write_transaction", answer_lost)
    assert land(home, "a")
    assert contents(home) == whole("a")


def test_rows_are_replaced_in_one_commit(home, sql, cli):
    land(home, "a"), land(home, "b"), cli("compact")
    entries = len(log_entries(home))
    with Landing(home, "a") as landing:
        landing.remove(["a"], ["results"])
        landing.add("results", [{"run_id": "a", "value": 7.0}])
        assert landing.commit()
    assert len(log_entries(home)) == entries + 1
    assert contents(home) == {"a": WHOLE | {"results": 1}, "b": WHOLE}
    assert sql("SELECT value FROM results WHERE run_id = 'a'") == [{"value": 7.0}]


def test_a_run_forgotten_meanwhile_is_not_replaced(home, cli):
    land(home, "aaaa"), land(home, "bbbb")
    with Landing(home, "aaaa") as landing:
        landing.remove(["aaaa"], RUN_TABLES)
        stage(landing, "aaaa")
        cli("forget", "aaaa")
        assert not landing.commit()
    assert contents(home) == whole("bbbb")


def test_everything_is_synced_before_the_commit_and_the_entry_after(home, monkeypatch):
    land(home, "a")
    before, synced = set(data_files(home)), []
    monkeypatch.setattr(
        "warehouse.store.locations.storage._fsync", lambda path: synced.append((path, len(log_entries(home)) == 3))
    )
    land(home, "b")
    assert set(data_files(home)) - before <= {path for path, committed in synced if not committed}
    assert (log_entries(home)[-1], True) in synced


def test_every_table_is_keyed_by_run_and_a_column_name_has_one_type():
    types = {}
    for table, columns in TABLES.items():
        assert ("run_id" in columns) == (table in RUN_TABLES), table
        for name, kind in columns.items():
            assert types.setdefault(name, kind) == kind, name


def test_a_newer_format_is_refused_by_name(home, cli):
    land(home, "a")
    first = log_entries(home)[0]
    first.write_text(first.read_text().replace(f'formatVersion":"{FORMAT_VERSION}"', 'formatVersion":"99"'))
    for command in (["sql", "FROM runs"], ["ingest", result_file("r.json")], ["compact"], ["check", "--repair"]):
        outcome = cli(*command)
        assert outcome.code == 2
        assert "format version 99" in outcome.err


def test_polars_reads_the_store_as_delta(home, cli):
    land(home, "aaaa", value=2.0), land(home, "bbbb", value=3.0), cli("compact"), land(home, "cccc", value=5.0)
    cli("forget", "aaaa")
    results = pl.scan_delta(str(home / "warehouse")).filter(pl.col("tbl") == "results")
    sums = results.group_by("run_id").agg(pl.col("value").sum()).collect()
    assert dict(sums.rows()) == {"bbbb": 6.0, "cccc": 10.0}


def test_files_use_only_encodings_that_spark_reads(home):
    land(home, "a")
    groups = [pq.read_metadata(path).row_group(0) for path in data_files(home)]
    used = {name for group in groups for index in range(group.num_columns) for name in group.column(index).encodings}
    assert used <= {"PLAIN", "RLE", "RLE_DICTIONARY", "DELTA_BINARY_PACKED"}


def test_querying_creates_nothing(home, cli):
    assert cli("sql", "FROM results", "--format", "json").rows == []
    assert cli("compact").code == 0
    assert not home.exists()


def test_a_home_can_be_moved(home, tmp_path):
    land(home, "a")
    shutil.move(home, tmp_path / "moved")
    land(tmp_path / "moved", "b")
    assert contents(tmp_path / "moved") == whole("a", "b")


@pytest.mark.parametrize("name", ["a b [1] * ? #x", 'it\'s "é" 日本 100% {a,b} tbl=x'])
def test_odd_characters_in_a_home(tmp_path, name, cli):
    land(tmp_path / name.replace("*", "other"), "c")
    home = tmp_path / name / "*"
    land(tmp_path / name / "sibling", "d")
    land(home, "a"), land(home, "b")
    assert cli("compact", "--home", home).code == 0
    assert contents(home) == whole("a", "b")


@pytest.mark.parametrize("name", ["a%20b", "a\\b", "a\nb", os.fsdecode(b"a\xffb"), "gs://bucket/x", "s3://b/../x"])
def test_an_unusable_home_is_refused_before_anything_is_written(tmp_path, name):
    with pytest.raises(StoreError, match=r"cannot be kept in a path|s3://BUCKET/PREFIX"):
        land(name, "a")
    assert not list(tmp_path.iterdir())


def test_a_file_is_no_home(cli, tmp_path):
    outcome = cli("sql", "FROM runs", "--home", result_file(tmp_path / "r.json"))
    assert (outcome.code, "this is a file" in outcome.err) == (2, True)


def test_git_ignores_a_new_or_empty_home_but_not_a_folder_of_the_users(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes.json").write_text(json.dumps({}))
    ignored = {name: (local_folder(name) / ".gitignore").exists() for name in ("new", "empty", "mine")}
    assert ignored == {"new": True, "empty": True, "mine": False}


def test_where_the_home_is(tmp_path, monkeypatch, home):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    assert resolve_home("given") == str(tmp_path / "given")
    assert resolve_home() == str(home)
    monkeypatch.delenv("BENCHHOUSE_HOME")
    assert resolve_home() == str(tmp_path / "data" / "benchhouse")
    (tmp_path / "benchhouse.toml").touch()
    (tmp_path / "deep").mkdir()
    monkeypatch.chdir("deep")
    assert resolve_home() == str(tmp_path / ".benchhouse")
    assert resolve_home("s3://bucket/team/") == "s3://bucket/team"
    assert local_folder("s3://bucket/team").is_relative_to(tmp_path / "data")


def test_a_bucket_without_the_s3_extra_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    monkeypatch.delitem(sys.modules, "warehouse.store.locations.s3", raising=False)
    outcome = cli("sql", "FROM runs", "--home", "s3://bucket/team")
    assert (outcome.code, "benchhouse[s3]" in outcome.err) == (2, True)
