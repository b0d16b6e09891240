import json
import zipfile
from pathlib import Path

import pytest

from tests.store.helpers import contents, land, result_file, whole
from warehouse.store.database import Database
from warehouse.store.tables import RUN_TABLES


def everything(home):
    with Database(home) as database:
        return {table: database.query(f"FROM stored_{table} ORDER BY ALL").values for table in RUN_TABLES}


def test_runs_arrive_with_every_row_as_it_was(home, cli):
    land(home, "aaaa", tags={"b": "1", "a": "2"}), cli("ingest", result_file("r.json"))
    assert cli("export", "--output", "runs.zip").code == 0
    assert cli("import", "runs.zip", "--home", "other").code == 0
    assert everything("other") == everything(home)
    assert "landed before" in cli("ingest", "r.json", "--home", "other").err


def test_selected_runs_move_and_none_is_doubled(home, cli):
    land(home, "aaaa", label="x"), land(home, "bbbb", label="x", status="failed"), land(home, "cccc")
    land(home, "dddd"), cli("compact")
    cli("export", "x", "cccc", "--output", "runs.zip")
    land("other", "aaaa")
    imported = cli("import", "runs.zip", "runs.zip", "--home", "other", "--format", "json").rows
    assert [row["run_id"] for row in imported if row["is_new"]] == ["bbbb", "cccc"]
    assert contents("other") == whole("aaaa", "bbbb", "cccc")


def test_nothing_to_export_writes_nothing(home, cli, tmp_path):
    assert cli("export", "--output", "runs.zip").code == 2
    land(home, "aaaa")
    assert cli("export", "bbbb", "--output", "runs.zip").code == 2
    assert cli("export", "--output", "no/such/runs.zip").code == 2
    assert not list(tmp_path.iterdir())


def flipped(content):
    return content[:200] + bytes([content[200] ^ 1]) + content[201:]


@pytest.mark.parametrize("spoil", [flipped, lambda content: content[:-50], lambda content: b"hello"])
def test_a_bad_export_is_reported_and_the_others_land(home, cli, spoil):
    land(home, "aaaa"), land(home, "bbbb")
    cli("export", "aaaa", "-o", "bad.zip"), cli("export", "bbbb", "-o", "good.zip")
    Path("bad.zip").write_bytes(spoil(Path("bad.zip").read_bytes()))
    outcome = cli("import", "bad.zip", "missing.zip", "good.zip", "--home", "other")
    assert (outcome.code, outcome.err.count("cannot import it")) == (2, 2)
    assert contents("other") == whole("bbbb")


def test_an_export_of_a_newer_format_is_refused_by_name(cli):
    with zipfile.ZipFile("runs.zip", "w") as archive:
        archive.writestr("benchhouse.json", json.dumps({"format_version": 99, "tables": []}))
    outcome = cli("import", "runs.zip")
    assert (outcome.code, "format version 99" in outcome.err) == (2, True)
