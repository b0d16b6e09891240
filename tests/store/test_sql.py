import csv
import io
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

import benchhouse
from tests.store.helpers import contents, data_files, land, whole
from warehouse.store.querying import user_sql


def rows(cli, *arguments):
    outcome = cli("sql", *arguments, "--format", "json")
    assert outcome.code == 0, outcome.err
    return outcome.rows


WRITES = [
    "COPY (SELECT 1) TO '{file}'",
    "/* SELECT */ copy runs to '{file}'",
    "SELECT 1; COPY runs TO '{file}'",
    "SELECT 'é', $$;$$, e'\\''; COPY runs TO '{file}'",
    "WITH x AS (COPY (SELECT 1) TO '{file}') FROM x",
    "CREATE TEMP TABLE t AS WITH x AS (COPY (SELECT 1) TO '{file}') FROM x; FROM t",
    "EXPLAIN ANALYZE COPY (SELECT 1) TO '{file}'",
    "FROM query('WITH x AS (COPY (SELECT 1) TO ''{file}'') FROM x')",
    "FROM json_execute_serialized_sql(json_serialize_sql('WITH x AS (COPY (SELECT 1) TO ''{file}'') FROM x'))",
    "FROM system.\"JSON_execute_serialized_sql\" /**/ (json_serialize_sql('SELECT 1'))",
    "FROM enable_profiling(format = 'json', save_location = '{file}')",
    "FROM enable_logging(storage = 'file', storage_path = '{folder}')",
    "EXPORT DATABASE '{folder}'",
    "ATTACH '{folder}/x.duckdb'",
    "SET temp_directory = '{folder}'",
    "PRAGMA enable_profiling",
    "DELETE FROM runs",
    "DROP VIEW runs",
    "CREATE TABLE t AS FROM runs",
]


def test_sql_cannot_change_the_warehouse(home, cli):
    land(home, "a")
    file = data_files(home, "results")[0]

    def state():
        return {path: path.is_file() and path.read_bytes() for path in home.rglob("*")}

    before = state()
    for write in WRITES:
        outcome = cli("sql", write.format(file=file, folder=file.parent))
        assert (outcome.code, outcome.out, state()) == (2, "", before), write
    assert cli("sql", "SELECT 1", "--output", file).code == 2
    assert contents(home) == whole("a")


@pytest.mark.parametrize(
    "script",
    [
        "-- a comment; with a semicolon\n(select 1 AS copy);;",
        "SELECT 1 AS \"copy\" WHERE 'copy x to y;' != 'é' -- the end",
        "CREATE TEMP MACRO one() AS 1; SET VARIABLE n = 0; SELECT one() + getvariable('n') AS copy",
        "PIVOT (SELECT 'copy' AS k, 1 AS v) ON k USING first(v)",
    ],
)
def test_scripts_that_only_read(cli, script):
    assert rows(cli, script) == [{"copy": 1}]


def test_a_users_own_files_can_be_joined(cli):
    Path("mine.csv").write_text("a\n5\n")
    assert rows(cli, "FROM 'mine.csv'") == [{"a": 5}]


@pytest.mark.parametrize(
    ("script", "hint"),
    [
        ("FROM reslts", '"results"'),
        ("SELECT nope FROM runs", "--views"),
        ("SELECT FROM WHERE", "syntax error"),
        ("SELEC 1", "not a plain query: SELEC"),
        ("SELECT 'open", "Parser Error"),
        ("SELECT 'x'::INT", "Conversion"),
        ("SELECT $1", "parameter"),
        ("/* nothing */", "no query"),
        ("missing.sql", "cannot read it"),
        ("FROM selected_runs('nope')", "no run matches"),
        ("SELECT 1; SELECT 2", "one result"),
        (os.fsdecode(b"SELECT '\xff'"), "utf-8"),
    ],
)
def test_mistakes_are_explained(cli, script, hint):
    outcome = cli("sql", script, "--format", "json")
    assert (outcome.code, outcome.out) == (2, "")
    assert hint in outcome.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_editors_save_it(cli, encoding):
    Path("my query.sql").write_text("SELECT 'é' AS a;\r\n", encoding=encoding)
    assert rows(cli, "my query.sql") == rows(cli, "--file", "my query.sql") == [{"a": "é"}]


def test_a_file_in_another_encoding_is_refused_with_its_line(cli):
    Path("query.sql").write_text("SELECT\n'é' AS a", encoding="cp1252")
    refused = cli("sql", "query.sql")
    assert (refused.code, "query.sql:2" in refused.err, "Save it as UTF-8" in refused.err) == (2, True, True)


def test_standard_input_and_no_heavy_import():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "benchhouse", "sql", "--format", "csv"],
        input="SELECT count(*) AS n, year(now()) > 2000 AS t, now() FROM results",
        capture_output=True,
        text=True,
    )
    assert done.stdout.splitlines()[1].startswith("0,true,")
    imported = {line.split("|")[-1].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "duckdb" in imported
    assert not imported & {"prefect", "polars", "pyarrow", "numpy", "pandas"}


def test_an_endless_result_streams_until_the_reader_leaves():
    command = [sys.executable, "-m", "benchhouse", "sql", "FROM range(1000000000000)", "--format", "csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert [process.stdout.readline() for _ in range(3)] == [b"range\n", b"0\n", b"1\n"]
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("format", ["table", "md", "csv", "json"])
def test_batches_make_no_difference(cli, monkeypatch, format):
    at_once = cli("sql", "FROM range(7)", "--format", format).out
    monkeypatch.setattr(user_sql, "BATCH_ROWS", 3)
    assert cli("sql", "FROM range(7)", "--format", format).out == at_once


def test_json_keeps_types_and_columns_of_one_name(cli):
    query = "SELECT 1 AS a, 2.5 AS a, 'nan'::DOUBLE AS a_1, map {'k': [1]} AS m, TIMESTAMPTZ '2026-01-02 03:00+02' AS t"
    assert rows(cli, query) == [{"a": 1, "a_2": 2.5, "a_1": None, "m": {"k": [1]}, "t": "2026-01-02T01:00:00+00:00"}]


def test_csv_keeps_formulas_as_text_and_numbers_in_full(cli):
    query = "SELECT '=1+1' AS \"@x\", ' -a', e'a\\r=1', 'a;=1', '-1.5', -1 / 3, 'inf'::DOUBLE, NULL, 'say \"x\"'"
    out = cli("sql", query, "--format", "csv").out
    header, line = csv.reader(io.StringIO(out, newline=""))
    assert header[0] == "'@x"
    assert line == ["'=1+1", "' -a", "a\r=1", "a;=1", "-1.5", repr(-1 / 3), "inf", "", 'say "x"']
    assert '"a;=1"' in out


def test_text_stays_text_in_the_terminal_and_in_markdown(cli):
    query = "SELECT chr(27) || '[2J<b>|*x*' AS a"
    assert cli("sql", query).out.splitlines()[2] == r"\x1b[2J<b>|*x*"
    assert cli("sql", query, "--format", "md").out.splitlines()[2] == r"| \\x1b\[2J&lt;b>\|\*x\* |"


def test_columns_line_up_whatever_their_script(cli):
    out = cli("sql", "FROM (VALUES ('日本', 1), ('abc', 100)) AS t(name, n)").out
    assert out.splitlines() == ["name    n", "────  ───", "日本    1", "abc   100"]
    assert cli("sql", "SELECT 1 AS n WHERE false").out == "n\n─\n"


def test_output_files_take_their_format_from_the_name(home, cli):
    land(home, "a", value=2.5)
    for name in ("out.parquet", "out.csv"):
        assert cli("sql", "SELECT run_id, value FROM results", "--output", name).code == 0
    assert pq.read_table("out.parquet").to_pylist() == [{"run_id": "a", "value": 2.5}] * 2
    assert cli("sql", "SELECT error('no')", "--output", "out.csv").code == 2
    assert cli("sql", "SELECT 1", "--output", "out.xlsx").code == 2
    assert Path("out.csv").read_text() == "run_id,value\na,2.5\na,2.5\n"
    assert {path.name for path in Path().iterdir()} == {"out.parquet", "out.csv"}


@pytest.fixture
def project(home):
    land(home, "a", value=3.0)
    Path("benchhouse.toml").write_text('name = "x"\n')
    Path("sql").mkdir()
    Path("sql/a.sql").write_text("CREATE VIEW total AS SELECT sum(twice(value)) AS n FROM results -- last")
    Path("sql/b.sql").write_text(
        "CREATE TABLE two (n INT); INSERT INTO two VALUES (2); create or replace macro twice(x) AS x * (FROM two);"
    )
    Path("sql/broken.sql").write_text("CREATE VIEW fine AS SELECT 1;\n\nCREATE VIEW bad AS FROM nowhere;")
    Path("sql/results.sql").write_text("COPY (SELECT 1) TO 'written.csv';")


def test_a_broken_project_file_stops_only_what_needs_it(project, cli, caplog):
    assert rows(cli, "FROM total") == [{"n": 12.0}]
    assert caplog.text == ""
    outcome = cli("sql", "FROM bad")
    assert (outcome.code, "broken.sql:3" in outcome.err) == (2, True)
    assert benchhouse.connect().sql("FROM total").fetchall() == [(12.0,)]
    assert "broken.sql" in caplog.text
    assert not Path("written.csv").exists()


@pytest.mark.slow
def test_the_attach_script_gives_a_plain_duckdb_the_same_views(project, cli):
    plain = duckdb.connect()
    plain.execute(cli("sql", "--attach").out)
    ours = benchhouse.connect()
    for query in ("SHOW TABLES", "FROM total", "FROM results", "SELECT run_id FROM selected_runs('run_id=a')"):
        assert plain.sql(query).fetchall() == ours.sql(query).fetchall() != []


def test_a_plan_is_printed_in_lines(cli):
    assert cli("sql", "EXPLAIN SELECT 1").out.count("\n") > 3


def test_a_home_without_a_warehouse_is_not_taken_for_an_empty_one_in_silence(home, cli):
    for command in (["sql", "SELECT count(*) FROM runs"], ["compact"], ["prune", "--older-than", "1d"]):
        assert "no warehouse here" in cli(*command).err
    land(home, "a")
    assert cli("sql", "SELECT count(*) FROM runs").err == ""
    inside = cli("sql", "SELECT count(*) FROM runs", "--home", home / "warehouse")
    assert (inside.code, "folder above" in inside.err) == (2, True)


def test_a_format_that_contradicts_the_files_name_is_refused(cli):
    assert cli("sql", "SELECT 1", "--output", "a.csv", "--format", "json").code == 2
    assert not Path("a.csv").exists()
    assert cli("sql", "SELECT 1", "--output", "a.csv", "--format", "csv").code == 0


def test_csv_keeps_every_digit_of_a_decimal(cli):
    query = "SELECT -12345678901234567890.12345::DECIMAL(38, 5) AS exact"
    assert cli("sql", query, "--format", "csv").out == "exact\n-12345678901234567890.12345\n"
