import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from benchhouse.cli.shell import Shell, SqlCompleter
from tests.store.helpers import land
from warehouse.reports.output import Format
from warehouse.store.database import Database
from warehouse.store.querying.user_sql import Session


@pytest.fixture
def session(home, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with Database(home) as database:
        yield Session(database)


@pytest.fixture
def typed(session, capsys):
    def type_in(*lines):
        with create_pipe_input() as keys, create_app_session(keys, DummyOutput()):
            keys.send_text("".join(f"{line}\r" for line in (*lines, ".quit")))
            Shell(session, Format.CSV).run()
        return capsys.readouterr()

    return type_in


def test_a_statement_runs_at_its_semicolon_and_an_error_does_not_end_the_shell(typed, tmp_path):
    out, err = typed("FROM nope;", "DROP VIEW runs;", "SELECT 'a;", "b' AS x", ";", ".nope")
    assert out == 'x\n"a;\nb"\n'
    assert err.count("error: ") == 3
    assert "+FROM nope;" in (tmp_path / "benchhouse" / "sql_history").read_text()


def test_runs_that_land_meanwhile_are_seen(typed, home):
    assert typed("SELECT count(*) AS n FROM runs;").out == "n\n0\n"
    land(home, "a")
    assert typed("SELECT count(*) AS n FROM runs;").out == "n\n1\n"


def test_a_long_result_is_cut_only_with_a_word(typed):
    out, err = typed("FROM range(150);")
    assert (out.count("\n"), ".rows all" in err) == (101, True)
    assert typed(".rows all", "FROM range(150);").out.count("\n") == 151


def test_views_are_listed_with_their_columns_meanings(typed):
    assert "ab_delta(a, b" in typed(".views").out
    assert "benchmark,VARCHAR,The benchmark's name." in typed(".views results").out


@pytest.mark.parametrize(
    ("text", "wanted"),
    [("FROM resu", "results"), ("FROM diagnostics SELECT mess", "message"), ("SEL", "SELECT"), (".vi", ".views")],
)
def test_completion(session, text, wanted):
    assert wanted in [found.text for found in SqlCompleter(session).get_completions(Document(text), CompleteEvent())]
