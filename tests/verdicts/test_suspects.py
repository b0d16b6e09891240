"""Which stretches of a history are suspected, and the view `changes`."""

from pathlib import Path

import pytest

import benchhouse
from tests.verdicts.landing import Lab, case
from warehouse.analysis.findings import Findings
from warehouse.gate_rules import GateRule
from warehouse.store.database import Database

NOISY = [10, 10.4, 10.1, 10.5, 10.2, 10, 10.3]


def land(home, histories, **metric):
    lab = Lab(home)
    for depth, values in enumerate(zip(*histories.values(), strict=True)):
        lab.commit(depth, *(case(name, float(value), **metric) for name, value in zip(histories, values, strict=True)))
    lab.land()


def ranges(database, findings):
    names = dict(database.query("SELECT series_id, benchmark FROM results").values)
    return {(names[row["landed_series_id"]], row["good_sha"], row["bad_sha"]) for row in findings.new_suspects()}


def test_what_is_worse_than_usual_and_has_stayed_so_is_suspected_once(home):
    histories = {
        "tonight": [*NOISY, 10, 11],
        "since last night": [*NOISY, 12, 12],
        "a spike that has passed": [*NOISY, 20, 10],
        "within the limit": [*NOISY, 10, 10.4],
        "small, in a quiet series": [10] * 8 + [10.3],
        "faster": [*NOISY, 10, 5],
    }
    land(home, histories)
    with Database(home) as database:
        findings = Findings(database, "adhoc", (), "night")
        assert ranges(database, findings) == {
            ("tonight", "c7", "c8"),
            ("since last night", "c5", "c8"),
            ("small, in a quiet series", "c7", "c8"),
        }
        findings.suspect(findings.new_suspects())
        assert Findings(database, "adhoc", (), "next night").new_suspects() == []


def test_a_suspect_is_as_large_as_what_has_lasted(home):
    land(home, {"spike": [10, 30, 11, 11]})
    with Database(home) as database:
        assert [row["value_after"] for row in Findings(database, "adhoc", (), "night").new_suspects()] == [11]


def test_a_rate_is_suspected_when_it_falls_and_rules_set_the_limit(home):
    histories = {"up": [10, 12], "down": [10, 9], "ignored": [10, 5], "lenient": [10, 9]}
    land(home, histories, name="rate", unit="tok/s", higher_is_better=True)
    rules = [GateRule(benchmark="ignored", ignore=True), GateRule(benchmark="lenient", pct=20)]
    with Database(home) as database:
        assert ranges(database, Findings(database, "adhoc", rules, "night")) == {("down", "c0", "c1")}


def test_changes_is_a_view_for_the_command_for_python_and_for_a_projects_own_views(home, cli):
    land(home, {"flat": [10] * 12, "step": [10] * 6 + [13] * 6})
    query = "SELECT benchmark, commit_sha, delta_pct, verdict FROM changes"
    expected = {"benchmark": "step", "commit_sha": "c6", "delta_pct": pytest.approx(30), "verdict": "slower"}
    assert cli("sql", query, "--format", "json").rows == [expected]
    assert benchhouse.connect().sql(query).pl().to_dicts() == [expected]
    Path("benchhouse.toml").write_text('name = "adhoc"\n[backends.x]\nrun = "true"')
    Path("sql").mkdir()
    Path("sql/slower.sql").write_text(f"-- One row a step.\nCREATE VIEW slower AS {query};")
    assert cli("sql", "FROM slower", "--format", "json").rows == [expected]


def test_a_projects_view_does_not_replace_a_built_in_one(cli):
    Path("benchhouse.toml").write_text('name = "adhoc"\n[backends.x]\nrun = "true"')
    Path("sql").mkdir()
    Path("sql/mine.sql").write_text("CREATE OR REPLACE VIEW changes AS SELECT 1;")
    done = cli("sql", "FROM changes")
    assert (done.code, "mine.sql: it defines changes" in done.err, "another name" in done.err) == (2, True, True)
