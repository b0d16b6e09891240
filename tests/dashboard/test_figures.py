"""The figures of the site, and the views behind them."""

from pathlib import Path

import pytest

from benchhouse.demo.synthetic import hexagon_log
from tests.dashboard.sites import ask
from tests.verdicts.landing import case
from warehouse.analysis.changes_view import provide_changes
from warehouse.reports.dashboard.asking import Asking, Panel, for_questions
from warehouse.reports.dashboard.site import _PARTS
from warehouse.reports.dashboard.snapshot import Survey
from warehouse.store.database import Database
from warehouse.store.querying import catalog
from warehouse.store.querying.user_sql import Session

GRAINS = {
    "dashboard_runs": "run_id",
    "dashboard_series('placed_history')": "series_id",
    "dashboard_points('placed_history')": "series_id, position",
    "dashboard_steps(NULL, FALSE)": "series_id, run_id",
    "dashboard_levels('placed_history', 'steps')": "series_id, first_position",
    "dashboard_cards('steps', 2)": "series_id, run_id",
    "dashboard_counts": "TRUE",
    "dashboard_failures": "run_id",
    "dashboard_reporting": "suite, backend, host",
    "dashboard_sides": "selector",
    "dashboard_pairs": "selector_a, selector_b",
    "dashboard_choices('commit')": "selector",
    "dashboard_choices('setting')": "selector",
    "dashboard_samples('deltas')": "side, run_id, series_id",
    "dashboard_logs(NULL, 9)": "run_id, source",
    "dashboard_ops(NULL)": "run_id, category, op",
    "dashboard_layers(getvariable('run'))": "category, layer_path",
    "dashboard_calls(getvariable('run'))": "op, dims",
    "dashboard_tracks(getvariable('run'))": "seq, thread, track",
    "dashboard_stretches(getvariable('run'), 99)": "seq, thread, track, from_cycle",
    "dashboard_rivals": "suite, baseline, contender",
    "dashboard_newest_runs('rust-vs-pytorch')": "run_id",
    "dashboard_size_sweeps": "suite",
    "dashboard_sweeps(9)": "selector",
}
# The demo's samples have no rows for these.
TESTED_APART = {"dashboard_findings", "dashboard_suspects"}


def agrees(shown, asked):
    if isinstance(asked, list | tuple):
        return len(shown) == len(asked) and all(map(agrees, shown, asked))
    return shown == (pytest.approx(asked, rel=1e-8, abs=1e-15) if isinstance(asked, float) else asked)


@pytest.mark.slow
def test_each_panels_sql_is_one_query_that_gives_its_figures(demo):
    """Of the panels of one name, the largest. A flame graph's query gives the stacks that are laid out."""
    largest = {}

    def note(question, answers):
        for key, answer in answers:
            for name, panel in answer.items():
                if (
                    isinstance(panel, Panel)
                    and name != "flame"
                    and len(panel.rows) > len(largest.get((question, name), [[]])[0])
                ):
                    largest[question, name] = panel.rows, panel.sql.replace("$1", repr(list(key)))

    with for_questions(Database(demo.home)) as database:
        for part in _PARTS:
            part(Survey(Asking(database, logs=True, most_rows=10), note))
    with Database(demo.home) as database:
        provide_changes(database)
        session = Session(database)
        for rows, sql in largest.values():
            (statement,) = session.statements(sql)
            columns, batches = session.run(statement)
            asked = [[row[columns.index(name)] for name in rows.columns] for batch in batches for row in batch]
            assert agrees(rows.values, asked), sql
    assert len(largest) > 35


@pytest.mark.slow
def test_each_view_keeps_its_grain(demo):
    views = {name for name in catalog.definitions() if name.startswith("dashboard_")}
    assert {view.partition("(")[0] for view in GRAINS} | TESTED_APART == views
    with for_questions(Database(demo.home)) as database:
        database.query("CREATE TEMP TABLE steps AS FROM dashboard_steps(NULL, FALSE)")
        database.query("CREATE TEMP TABLE deltas AS FROM ab_delta('rust-before', 'rust-after')")
        database.query("SET VARIABLE run = (SELECT min(run_id) FROM spans)")
        for view, key in GRAINS.items():
            ((count, distinct),) = database.query(f"SELECT count(*), count(DISTINCT ({key})) FROM {view}").values
            assert count == distinct > 0, view


def test_the_steps_are_those_of_changes(demo, cli):
    def figures(steps):
        return sorted((step["series_id"], step["run_id"], step["delta_pct"], step["confidence"]) for step in steps)

    printed = cli("changes", "--home", demo.home, "--format", "json").rows
    assert len(printed) == 6
    assert figures(ask(demo.home, "changes")["steps"].rows) == figures(printed)
    alone = ask(demo.home, "trend", printed[0]["series_id"])["steps"].rows
    assert alone.column("confidence") == [printed[0]["confidence"]]


def test_the_speedups_are_those_of_speedup(lab, sql, home):
    lab.run(case("dropped", 8), case("kept", 8), backend="pytorch")
    lab.run(case("kept", 6), backend="pytorch")
    lab.run(case("dropped", 1), case("kept", 1))
    lab.run(case("dropped", 2), case("kept", 2))
    lab.run(case("kept", 9), status="failed")
    lab.land()
    shown = ask(home, "speedup", "adhoc", "pytorch", "rust")["pairs"].rows.column("speedup")
    assert shown == [row["speedup"] for row in sql("FROM rust_vs_pytorch")] == [4, 3]


def test_last_nights_slowdown_is_a_suspect_until_it_is_accepted(lab, cli, sql, home):
    for depth in range(12):
        noise = 1 + depth % 3 / 100
        lab.commit(depth, case("slowed", noise * (1.3 if depth == 11 else 1)), case("flat", noise))
    lab.commit(12, case("slowed", 1), case("flat", 5), dirty=True)
    lab.land()
    assert not ask(home, "changes")["steps"].rows
    (suspect,) = sql("FROM dashboard_suspects")
    assert (suspect["benchmark"], suspect["previous_commit_sha"], suspect["commit_sha"]) == ("slowed", "c10", "c11")
    assert cli("accept", "c11").code == 0
    assert not sql("FROM dashboard_suspects")


def test_a_step_that_was_undone_or_accepted_is_no_regression(lab, cli, home):
    for depth in range(36):
        levels = {"stands": 1 + (depth >= 12), "undone": 1 + (12 <= depth < 24), "accepted": 1 + (depth >= 20)}
        lab.commit(depth, *(case(name, level * (1 + depth % 3 / 100)) for name, level in levels.items()))
    lab.land()
    assert cli("accept", "c20").code == 0
    standing = ask(home, "standing")
    assert standing["states"].rows.values == [("accepted", 1), ("standing", 2), ("undone", 1)]
    slower, faster = standing["cards"].rows
    assert (slower["benchmark"], faster["benchmark"], faster["commit_sha"]) == ("stands", "undone", "c24")
    assert (slower["leading_up"][-2:], slower["following"][:2]) == ([1.01, 1.02], [2, 2.02])


def test_the_band_holds_nine_baseline_runs_in_ten(lab, sql, home):
    for depth in range(101):
        lab.commit(depth, 950 + depth)
    lab.commit(101, 5000, dirty=True)
    lab.land()
    (level,) = ask(home, "trend", sql("FROM results")[0]["series_id"])["levels"].rows
    assert [level[name] for name in ("band_low", "level", "band_high", "noise_pct")] == pytest.approx(
        [955, 1000, 1045, 4.5]
    )


def test_the_newest_runs_are_compared_with_the_right_ones(lab, sql):
    main = {"branch": "main", "baseline_branch": "main"}

    def repeats(depth, invocation, **fields):
        return sorted(lab.commit(depth, 1, invocation_id=invocation, **main | fields) for _ in range(2))

    wanted = {}
    repeats(1, "n1", suite="nightly")
    wanted["nightly"] = repeats(2, "n2", suite="nightly"), repeats(3, "n3", suite="nightly")
    repeats(1, "f1", suite="feature")
    wanted["feature"] = repeats(5, "f2", suite="feature"), repeats(3, "f3", suite="feature", branch="topic")
    repeats(9, "a1", suite="against")
    wanted["against"] = tuple(repeats(2, "a2", suite="against", tags={"ab_side": side}) for side in "ab")
    wanted["a,b=c"] = repeats(1, "o1", suite="a,b=c"), repeats(2, "o2", suite="a,b=c")
    lab.land()
    pairs = sql("FROM dashboard_pairs WHERE suite != 'against' OR occasion = 'in turns'")
    assert sorted(pair["suite"] for pair in pairs) == sorted(wanted)
    for pair in pairs:
        (delta,) = sql("FROM ab_delta($1, $2)", pair["selector_a"], pair["selector_b"])
        assert (delta["run_ids_a"], delta["run_ids_b"]) == wanted[pair["suite"]]


def test_unrelated_files_are_no_before_and_after(cli, sql):
    for seed in (1, 2):
        Path(f"{seed}.log").write_text(hexagon_log(seed, {}))
        Path(f"{seed}.csv").write_text(f"benchmark,value,unit\nb{seed},1,ms\n")
        assert cli("ingest", f"{seed}.log", f"{seed}.csv").code == 0
    assert sql("FROM dashboard_pairs") == []
    Path("3.csv").write_text("benchmark,value,unit\nb2,3,ms\n")
    cli("ingest", "3.csv")
    assert [(pair["label_a"], pair["label_b"]) for pair in sql("FROM dashboard_pairs")] == [("2.csv", "3.csv")]


def test_choosing_pairs_never_joins_every_run_with_every_other(demo):
    with Database(demo.home) as database:
        ((_, plan),) = database.query("EXPLAIN (FORMAT JSON) FROM dashboard_pairs").values
    assert "HASH_JOIN" in plan and "NESTED_LOOP_JOIN" not in plan and "CROSS_PRODUCT" not in plan


def test_many_samples_are_thinned_evenly(lab, home):
    lab.run(case("work", samples=[float(n) for n in reversed(range(491))]))
    lab.land()
    row, _ = ask(home, "compare", "latest", "latest")["samples"].rows
    assert row["drawn"] == list(range(0, 491, 10))
    assert row["quartiles"] == [122.5, 245, 367.5]
