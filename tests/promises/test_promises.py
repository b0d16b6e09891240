"""What has been released keeps working: the interface, and warehouses of format version 1."""

import json
import shutil

import polars as pl
import pytest

from tests.lab.support import commit
from tests.promises import interface, version_1, views_page
from tests.store.helpers import result_file
from warehouse.store.database import Database
from warehouse.store.querying import catalog
from warehouse.store.querying.column_docs import describe_view, public_views


@pytest.fixture
def database(home):
    with Database(home) as opened:
        yield opened


def test_nothing_public_disappears_and_nothing_new_goes_unrecorded(database):
    promised, current = interface.promised(), interface.current(database)
    assert not promised - current, "these were released, and must keep working"
    assert not current - promised, "record them: python -m tests.regenerate"


def test_every_column_of_a_public_view_has_a_meaning(database):
    columns = [(name, row) for name in public_views() for row in describe_view(database, name)]
    undescribed = [f"{name}.{row['column']}" for name, row in columns if not row["meaning"]]
    assert not undescribed, "warehouse/store/querying/column_docs.py shows how to describe them"


def test_the_page_of_views_is_up_to_date(database):
    assert views_page.PAGE.read_text(encoding="utf-8") == views_page.page(database), views_page.__doc__


def test_each_file_in_sql_defines_the_name_that_it_has():
    paths = list(catalog.SQL_FOLDER.rglob("*.sql"))
    assert len(paths) == len(catalog.definitions())
    for path in paths:
        assert any(f"CREATE {kind} {path.stem}" in path.read_text(encoding="utf-8") for kind in ("VIEW", "MACRO"))


def assert_same_answers(home):
    with Database(home) as database:
        for query, recorded in json.loads(version_1.ANSWERS.read_text()).items():
            # A later version may add columns.
            now = [{column: row[column] for column in recorded[0]} for row in version_1.answer(database, query)]
            for row, wanted in zip(now, recorded, strict=True):
                close = {key: pytest.approx(value, 1e-12, 0) for key, value in wanted.items() if type(value) is float}
                assert row == wanted | close, query


def test_a_warehouse_of_version_1_gives_the_same_answers_and_can_be_written_to(home, cli):
    shutil.copytree(version_1.HOME, home)
    assert_same_answers(home)
    assert cli("check").code == 0
    again = cli("ingest", version_1.INPUTS / "history.csv", "--suite", "history")
    assert "landed before" in again.err
    for command in (["ingest", result_file("new.json"), "--label", "new"], ["compact"], ["forget", "new"], ["check"]):
        assert cli(*command).code == 0
    assert_same_answers(home)


def test_new_runs_continue_the_series_of_version_1_and_its_acceptances_stay(home, cli, sql):
    shutil.copytree(version_1.HOME, home)
    accepted, series = sql("FROM acceptances"), sql("SELECT DISTINCT series_id FROM history ORDER BY ALL")
    header, *rows = (version_1.INPUTS / "history.csv").read_text().splitlines()
    newer = [row.replace("v1", "v99") for row in rows if ",v1" in row]
    sha = commit({"history.csv": "\n".join([header, *rows, *newer, ""])})
    runs = len(sql("FROM runs"))
    assert cli("ingest", "history.csv", "--suite", "history").code == 0
    assert cli("ingest", version_1.INPUTS / "criterion.txt", "--host", "lab", "--commit", sha).code == 0
    assert cli("compact").code == cli("check").code == 0
    assert (len(sql("FROM runs")), sql("FROM acceptances")) == (runs + 2, accepted)
    assert sql("SELECT DISTINCT series_id FROM history ORDER BY ALL") == series
    graph = pl.scan_delta(home / "warehouse").filter(pl.col("tbl") == "commits").select("commit_sha", "subject")
    assert graph.collect().rows() == [(sha, "change")]
