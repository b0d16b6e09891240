"""The console cannot write, read other files, or hang the server."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest

from tests.dashboard.sites import client_of, serving
from tests.lab.support import wait_for
from tests.verdicts.landing import Lab
from warehouse.errors import InputError
from warehouse.reports.dashboard.console import Limits, run_in_console

pytestmark = pytest.mark.slow
ENDLESS = "SELECT max(hash(range)) FROM range(1e15::BIGINT)"


@pytest.fixture
def console(lab, home):
    for depth in range(12):
        lab.commit(depth, (1 + (depth >= 8)) * (1 + depth % 3 / 100))
    lab.land()

    def run(sql, as_csv=False, **limits):
        result = run_in_console(str(home), sql, replace(Limits(), **{"seconds": 120} | limits), as_csv=as_csv)
        return result.decode() if as_csv else json.loads(result)

    return run


def test_it_reads_the_views_and_the_steps(console):
    assert console("CREATE TEMP VIEW v AS FROM changes; SELECT commit_sha, verdict FROM v") == {
        "columns": ["commit_sha", "verdict"],
        "rows": [["c8", "slower"]],
        "is_cut": False,
    }


def test_it_writes_nothing(console, home, tmp_path):
    stored = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    parquet = next(path for path in stored if path.suffix == ".parquet")
    for sql in [
        f"COPY runs TO '{tmp_path}/out.csv'",
        f"WITH c AS (COPY runs TO '{parquet}') FROM c",
        f"ATTACH '{tmp_path}/out.db'",
        f"FROM enable_logging(storage = 'file', storage_path = '{tmp_path}/out')",
        f"FROM enable_profiling(save_location = '{tmp_path}/out.json')",
        f"FROM enable_logging('QueryLog', storage = 'file', storage_path = '{parquet}')",
        f"FROM enable_profiling(save_location = '{parquet}')",
        "SET enable_external_access = true; FROM runs",
        "INSTALL httpfs",
    ]:
        with pytest.raises(InputError, match=r"read-only|configuration"):
            console(sql)
    assert {path: path.read_bytes() for path in home.rglob("*") if path.is_file()} == stored
    assert not list(tmp_path.iterdir())


def test_it_reads_no_other_file(console, home, tmp_path):
    (home / "prefect").mkdir()
    for secret in (home / "prefect/password", tmp_path / "private.csv"):
        secret.write_text("word\nSESAME\n")
    for sql in [
        f"FROM read_text('{home}/prefect/password')",
        f"FROM read_blob('{home}/warehouse/../prefect/password')",
        "FROM 'private.csv'",
        f"FROM glob('{tmp_path}/*')",
        f"FROM sniff_csv('{tmp_path}/private.csv')",
    ]:
        with pytest.raises(InputError, match="disabled by configuration") as refused:
            console(sql)
        assert "SESAME" not in str(refused.value)


def test_rows_are_limited_and_a_download_is_never_cut(console):
    assert console("FROM range(1e12::BIGINT)", rows=2) == {"columns": ["range"], "rows": [[0], [1]], "is_cut": True}
    assert console("FROM range(2)", as_csv=True, rows=1, rows_in_csv=2) == "range\n0\n1\n"
    with pytest.raises(InputError, match="at most 2 rows"):
        console("FROM range(3)", as_csv=True, rows_in_csv=2)
    with pytest.raises(InputError, match="larger than 1 MB"):
        console("SELECT repeat('x', 2000000)", result_megabytes=1)


@pytest.mark.parametrize("sql", ["SELECT len(list(range)) FROM range(3e8::BIGINT)", "SELECT repeat('x', 9e8::INT)"])
def test_memory_is_limited(console, sql):
    with pytest.raises(InputError, match=r"(?i)memory"):
        console(sql, megabytes=500)


def test_endless_queries_are_ended_and_the_pages_go_on(console, home):
    def consoles():
        return [child for child in psutil.Process().children() if "dashboard.console" in " ".join(child.cmdline())]

    with (
        serving(home, console=Limits(seconds=20)) as address,
        client_of(address) as client,
        ThreadPoolExecutor() as pool,
    ):
        endless = [pool.submit(client.post, "console", json={"sql": ENDLESS}) for _ in range(2)]
        wait_for(lambda: len(consoles()) == 2)
        assert "running already" in client.post("console", json={"sql": "SELECT 1"}).text
        assert "c11" in client.post("answers/runs", json={"keys": [[]]}).text
        assert not any(query.done() for query in endless)
        for query in endless:
            assert "more than 20 seconds" in query.result().json()["refusal"]
        assert not consoles()
        assert client.post("console", json={"sql": "SELECT 1"}).json()["rows"] == [[1]]


def test_it_reads_a_home_whose_name_looks_like_a_pattern(tmp_path):
    lab = Lab(tmp_path / "it's [a] home?")
    lab.run(1)
    lab.land()
    assert (
        run_in_console(str(lab.home), "SELECT value FROM results", Limits(seconds=120), as_csv=True) == b"value\n1.0\n"
    )
