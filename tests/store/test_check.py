import shutil
import zipfile

import pytest

from tests.store.helpers import WHOLE, contents, data_files, land, land_all, log_entries, result_file, whole
from warehouse.store.delta.log import Snapshot


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[20] ^= 1
    path.write_bytes(content)


def newest(home, table):
    return max(data_files(home, table), key=lambda path: path.stat().st_mtime_ns)


def findings(cli):
    outcome = cli("check", "--format", "json")
    assert outcome.code == (1 if outcome.rows else 0)
    return [(row["problem"], row["run_ids"]) for row in outcome.rows]


def repair(cli):
    outcome = cli("check", "--repair", "--format", "json")
    assert outcome.code == 0, outcome.err
    assert findings(cli) == []
    return " ".join(row["repair"] for row in outcome.rows)


def test_a_home_without_a_warehouse_is_not_called_whole(cli):
    assert cli("check").code == 2


@pytest.mark.parametrize(("harm", "problem"), [(lambda path: path.unlink(), "missing"), (flip_a_bit, "damaged")])
def test_lost_raw_rows_are_named_and_the_run_stays(home, cli, sql, harm, problem):
    land_all(home, "ab")
    harm(newest(home, "spans"))
    assert findings(cli) == [(problem, ["b"])]
    assert "lost" in repair(cli)
    assert "spans" not in contents(home)["b"]
    assert contents(home)["a"] == WHOLE
    assert sql("SELECT run_id FROM diagnostics WHERE message LIKE 'its spans were lost%'") == [{"run_id": "b"}]


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:99])])
def test_a_query_never_skips_a_bad_file(home, cli, harm):
    land_all(home, "ab")
    harm(newest(home, "results"))
    outcome = cli("sql", "SELECT sum(value) FROM results")
    assert (outcome.code, outcome.out) == (1, "")
    assert "benchhouse check" in outcome.err


@pytest.mark.parametrize("table", ["runs", "results"])
def test_half_a_run_is_set_aside_and_can_land_again(home, cli, table):
    land_all(home, "ab")
    newest(home, table).unlink()
    assert "forgotten" in repair(cli)
    assert contents(home) == whole("a")
    (remains,) = (home / "damaged").glob("*.zip")
    assert "ops.parquet" in zipfile.ZipFile(remains).namelist()
    assert land(home, "b")


def test_lost_results_are_read_again_from_the_kept_source(home, cli, sql):
    cli("ingest", result_file("r.json", 4.0))
    before = sql("SELECT run_id, series_id, value FROM results")
    flip_a_bit(newest(home, "results"))
    assert "read again" in repair(cli)
    assert sql("SELECT run_id, series_id, value FROM results") == before != []


def test_a_merged_file_is_restored_from_its_parts_without_the_forgotten(home, cli):
    land_all(home, ["aaaa", "bbbb", "cccc"])
    cli("compact"), cli("forget", "aaaa")
    flip_a_bit(newest(home, "results"))
    assert findings(cli) == [("damaged", ["bbbb", "cccc"])]
    assert "restored" in repair(cli)
    assert contents(home) == whole("bbbb", "cccc")


def test_damage_is_not_copied_into_a_fresh_file(home, cli):
    land_all(home, "ab")
    flip_a_bit(newest(home, "results"))
    assert cli("compact").code == 1
    assert cli("export", "--output", "runs.zip").code == 1
    assert findings(cli) == [("damaged", ["b"])]


def test_lost_manifests_are_written_again(home, cli):
    land(home, "a")
    shutil.rmtree(home / "warehouse" / "_manifests")
    assert findings(cli)
    repair(cli)
    assert contents(home) == whole("a")


TEARS = {
    "emptied": lambda content: b"",
    "cut in a line": lambda content: content[:-40],
    "cut at a line end": lambda content: b"".join(content.splitlines(keepends=True)[:2]),
    "zeroed": lambda content: bytes(len(content)),
}


@pytest.mark.parametrize(("tear", "entry"), [*((tear, 2) for tear in TEARS), ("emptied", 1)])
def test_a_torn_entry_shows_no_partial_run_and_is_written_again(home, cli, tear, entry):
    land_all(home, "ab")
    torn = log_entries(home)[entry]
    torn.write_bytes(TEARS[tear](torn.read_bytes()))
    for command in (["sql", "FROM runs"], ["ingest", result_file("r.json")]):
        outcome = cli(*command)
        assert (outcome.code, outcome.out, "check --repair" in outcome.err) == (1, "", True)
    assert findings(cli) == [("torn", ["ab"[entry - 1]])]
    repair(cli)
    land(home, "c")
    assert contents(home) == whole(*"abc")


def test_a_torn_entry_of_no_commit_is_removed(home, cli):
    land(home, "a")
    log_entries(home)[-1].with_name(f"{2:020}.json").write_text('{"commitInfo":{"time')
    assert "removed" in repair(cli)
    assert contents(home) == whole("a")


def test_a_missing_entry_is_written_again(home, cli):
    land_all(home, "ab")
    log_entries(home)[1].unlink()
    assert cli("sql", "FROM runs").code == 1
    assert findings(cli) == [("missing", ["a"])]
    repair(cli)
    assert contents(home) == whole("a", "b")


def test_a_torn_checkpoint_is_removed(home, cli):
    land_all(home, ["aaaa", "bbbb"]), cli("forget", "aaaa")
    (checkpoint,) = (home / "warehouse" / "_delta_log").glob("*.parquet")
    checkpoint.write_bytes(checkpoint.read_bytes()[:100])
    assert cli("sql", "FROM runs").code == 1
    repair(cli)
    assert contents(home) == whole("bbbb")


@pytest.mark.parametrize("harm", [shutil.rmtree, lambda log: (log / f"{0:020}.json").write_bytes(b"")])
def test_a_lost_log_is_rebuilt(home, cli, harm):
    land_all(home, ["aaaa", "bbbb"]), cli("compact"), land(home, "cccc"), cli("forget", "aaaa")
    harm(home / "warehouse" / "_delta_log")
    assert findings(cli)
    assert "rebuilt" in repair(cli)
    land(home, "dddd")
    assert contents(home) == whole("bbbb", "cccc", "dddd")


def test_a_lost_log_is_not_taken_for_an_empty_warehouse(home, cli):
    land(home, "a")
    shutil.rmtree(home / "warehouse" / "_delta_log")
    assert cli("ingest", result_file("r.json")).code == 1
    assert cli("runs").code == 1
    repair(cli)
    assert len(Snapshot(home).files("runs")) == 1
