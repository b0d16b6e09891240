import os
import shutil
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pytest

import benchhouse
from tests.store import helpers
from tests.store.helpers import result_file
from warehouse.loading import ingest as loading


def ingested(cli, *arguments):
    return cli("ingest", *arguments, "--format", "json")


def test_a_file_lands_with_the_defaults(cli, sql):
    (row,) = ingested(cli, result_file("r.json")).rows
    assert row == {
        "run_id": row["run_id"],
        "source": "r.json",
        "format": "pytorch",
        "results": 1,
        "ops": 0,
        "skipped": 0,
    }
    assert sql("SELECT suite, backend, host, device, commit_sha, value FROM results") == [
        {"suite": "adhoc", "backend": "pytorch", "host": "unknown", "device": "cpu", "commit_sha": None, "value": 0.002}
    ]


def test_identity_is_content_and_flags_never_the_path(cli, sql):
    (first,) = ingested(cli, result_file("r.json")).rows
    again = ingested(cli, shutil.copy("r.json", "copy.txt"))
    assert (again.rows[0]["run_id"], "landed before" in again.err) == (first["run_id"], True)
    twin = ingested(cli, "r.json", "--label", "x")
    assert twin.rows[0]["run_id"] != first["run_id"]
    assert "will not count as a repeat" in twin.err
    assert len(sql("FROM runs")) == 2


def test_bad_paths_are_reported_and_the_others_land_as_one_invocation(cli, sql):
    Path("junk.txt").write_text("nothing here\n")
    Path("empty").mkdir()
    bad = ["junk.txt", "missing.json", "empty", "x" * 300, ""]
    outcome = ingested(cli, result_file("a.json", 1), *bad, result_file("b.json", 2))
    assert (outcome.code, [row["source"] for row in outcome.rows]) == (2, ["a.json", "b.json"])
    assert outcome.err.count("error: ") == len(bad)
    assert len(sql("SELECT DISTINCT invocation_id FROM runs")) == 1


@pytest.mark.parametrize(
    "flag",
    [("--as", "nope"), ("--at", "noon"), ("--tag", "x"), ("--commit", "HEAD~1"), ("--label", os.fsdecode(b"\xff"))],
)
def test_a_bad_flag_is_reported_once(cli, home, flag):
    outcome = cli("ingest", result_file("a.json", 1), result_file("b.json", 2), *flag)
    assert (outcome.code, outcome.err.count("error: ")) == (2, 1)
    assert not home.exists()


def test_a_time_without_a_zone_is_utc_and_one_moment_is_one_identity(sql):
    noon = datetime(2026, 3, 1, 12, tzinfo=UTC)
    spellings = [noon.replace(tzinfo=None), noon, noon.astimezone(timezone(timedelta(hours=9)))]
    assert len({benchhouse.ingest(result_file("r.json"), at=at)[0].run_id for at in spellings}) == 1
    assert sql("SELECT started_at FROM runs") == [{"started_at": noon}]


def test_a_file_name_that_is_not_utf8(cli):
    assert ingested(cli, result_file(os.fsdecode(b"caf\xe9.json"))).rows[0]["source"] == "caf\ufffd.json"


def test_large_files_are_kept_only_when_asked(cli, sql, monkeypatch):
    cli("ingest", result_file("small.json", 1))
    monkeypatch.setattr(loading, "KEPT_SOURCE_BYTES", 10)
    cli("ingest", result_file("large.json", 2))
    cli("ingest", result_file("asked.json", 3), "--keep-source")
    kept = {row["source"]: row["bytes"] for row in sql("FROM stored_sources")}
    assert kept == {name: Path(name).read_bytes() for name in ("small.json", "asked.json")}


def test_standard_input(sql):
    done = helpers.benchhouse("ingest", "-", "--label", "piped", input=Path(result_file("r.json")).read_text())
    assert done.returncode == 0
    assert sql("SELECT source, label, value FROM results") == [{"source": "-", "label": "piped", "value": 0.002}]
