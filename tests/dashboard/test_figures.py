"""The figures of the site, and the views behind them."""

from datetime import datetime

import pytest

from tests.dashboard.sites import build, contents, data, reachable, rows
from tests.verdicts.landing import case
from warehouse.store.database import Database
from warehouse.store.querying import catalog
from warehouse.store.querying.user_sql import Session

GRAINS = {
    "dashboard_runs": "run_id",
    "dashboard_stamps": "run_id",
    "dashboard_history(getvariable('series'))": "series_id, run_id",
    "dashboard_series": "series_id",
    "dashboard_points(getvariable('series'), 9)": "series_id, position",
    "dashboard_steps(getvariable('found'), [])": "series_id, run_id",
    "dashboard_levels('found_steps', getvariable('series'))": "series_id, first_position",
    "dashboard_cards('found_steps', 2)": "series_id, run_id",
    "dashboard_counts('found_steps')": "TRUE",
    "dashboard_failures": "run_id",
    "dashboard_reporting": "suite, backend, host",
    "dashboard_sides": "selector",
    "dashboard_pairs('found_steps', 9)": "selector_a, selector_b",
    "dashboard_samples(NULL)": "run_id, series_id",
    "dashboard_logs(NULL, 9)": "run_id, source",
    "dashboard_ops(NULL)": "run_id, category, op",
    "dashboard_calls(getvariable('run'))": "op, dims",
    "dashboard_tracks(getvariable('run'))": "seq, thread, track",
    "dashboard_stretches(getvariable('run'), 99)": "seq, thread, track, from_cycle",
    "dashboard_rivals": "suite, baseline, contender",
    "dashboard_newest_runs('rust-vs-pytorch')": "run_id",
    "dashboard_sweeps": "suite",
}


def panels_in(value):
    if isinstance(value, dict) and value.keys() == {"sql", "columns"}:
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from panels_in(part)


def agrees(shown, asked):
    if isinstance(asked, dict):
        asked = list(asked.items())
    if isinstance(asked, list | tuple):
        return len(shown) == len(asked) and all(map(agrees, shown, asked))
    if isinstance(asked, datetime):
        return shown == int(asked.timestamp())
    return shown == (pytest.approx(asked, rel=1e-8, abs=1e-15) if isinstance(asked, float) else asked)


def run_script(session, script):
    """As `benchhouse sql` runs it."""
    for statement in session.statements(script):
        columns, batches = session.run(statement)
        answer = [dict(zip(columns, row, strict=True)) for batch in batches for row in batch]
    return answer


@pytest.mark.slow
def test_each_panels_sql_gives_its_figures(demo):
    """Of the many files of one kind, the two largest."""
    kinds = {}
    for name in sorted(reachable(demo.index)):
        kinds.setdefault(name.partition("-")[0], []).append(data(demo.index, name))
    (all_steps,), checked = kinds.pop("sql"), set()
    with Database(demo.home) as database:
        session = Session(database)
        for kind, files in kinds.items():
            for file in sorted(files, key=lambda file: -len(str(file)))[:2]:
                run_script(session, file.get("steps_sql", all_steps))
                for panel in panels_in(file):
                    asked = [[row[name] for name in panel["columns"]] for row in run_script(session, panel["sql"])]
                    assert agrees([list(row.values()) for row in rows(panel)], asked), panel["sql"]
                    checked |= {kind} if asked else set()
    assert checked == set(kinds) - {"log", "sweeps"}


def test_each_view_keeps_its_grain(demo):
    assert {view.partition("(")[0] for view in GRAINS} == {
        n for n in catalog.definitions() if n.startswith("dashboard_")
    }
    steps_sql = data(demo.index, contents(demo.index)["steps_sql"])
    with Database(demo.home) as database:
        database.query(steps_sql)
        database.query("SET VARIABLE found = $1", steps_sql.split("'")[1])
        database.query("SET VARIABLE series = (SELECT list(DISTINCT series_id) FROM results)")
        database.query("SET VARIABLE run = (SELECT min(run_id) FROM spans)")
        for view, key in GRAINS.items():
            ((count, distinct),) = database.query(f"SELECT count(*), count(DISTINCT ({key})) FROM {view}").values
            assert count == distinct > 0, view


def test_the_steps_are_those_of_changes(demo, cli):
    def figures(steps):
        return sorted((step["series_id"], step["run_id"], round(step["delta_pct"], 5)) for step in steps)

    printed = cli("changes", "--home", demo.home, "--format", "json").rows
    assert len(printed) == 6
    assert figures(rows(data(demo.index, contents(demo.index)["changes"]))) == figures(printed)


def test_the_speedups_are_those_of_speedup(lab, sql, home, tmp_path):
    lab.run(case("dropped", 8), case("kept", 8), backend="pytorch")
    lab.run(case("kept", 6), backend="pytorch")
    lab.run(case("dropped", 1), case("kept", 1))
    lab.run(case("dropped", 2), case("kept", 2))
    lab.run(case("kept", 9), status="failed")
    lab.land()
    index = build(home, tmp_path)
    (written,) = data(index, contents(index)["speedups"])["written"]
    shown = data(index, written["file"])["pairs"]["columns"]["speedup"]
    assert shown == [row["speedup"] for row in sql("FROM rust_vs_pytorch")] == [4, 3]


def test_a_step_that_was_undone_or_accepted_is_no_regression(lab, cli, home, tmp_path):
    for depth in range(36):
        levels = {"stands": 1 + (depth >= 12), "undone": 1 + (12 <= depth < 24), "accepted": 1 + (depth >= 20)}
        lab.commit(depth, *(case(name, level * (1 + depth % 3 / 100)) for name, level in levels.items()))
    lab.land()
    assert cli("accept", "c20").code == 0
    index = build(home, tmp_path)
    overview = data(index, contents(index)["overview"])
    (counts,) = rows(overview["counts"])
    assert [counts[name] for name in ("slower", "faster", "undone", "accepted")] == [1, 1, 1, 1]
    slower, faster = rows(overview["cards"])
    assert (slower["benchmark"], faster["benchmark"], faster["commit_sha"]) == ("stands", "undone", "c24")
    assert (slower["leading_up"][-2:], slower["following"][:2]) == ([1.01, 1.02], [2, 2.02])


def test_the_band_holds_nine_baseline_runs_in_ten(lab, sql):
    for depth in range(101):
        lab.commit(depth, 950 + depth)
    lab.commit(101, 5000, dirty=True)
    lab.land()
    (level,) = sql(
        "WITH no_steps AS (FROM dashboard_steps('[]', []))"
        " FROM dashboard_levels('no_steps', (SELECT list(series_id) FROM results))"
    )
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
    odd = [lab.commit(1, 1, suite="a,b=c", invocation_id="o") for _ in range(2)]
    wanted["a,b=c"] = [odd[0]], [odd[1]]
    lab.land()
    pairs = sql("WITH no_steps AS (FROM dashboard_steps('[]', [])) FROM dashboard_pairs('no_steps', 9)")
    assert {pair["suite"]: (pair["run_ids_a"], pair["run_ids_b"]) for pair in pairs} == wanted
    for pair in pairs:
        (delta,) = sql("FROM ab_delta($1, $2)", pair["selector_a"], pair["selector_b"])
        assert (delta["run_ids_a"], delta["run_ids_b"]) == wanted[pair["suite"]]


def test_choosing_pairs_never_joins_every_run_with_every_other(demo):
    with Database(demo.home) as database:
        database.query(data(demo.index, contents(demo.index)["steps_sql"]))
        ((_, plan),) = database.query("EXPLAIN (FORMAT JSON) FROM dashboard_pairs('found_steps', 9)").values
    assert "HASH_JOIN" in plan and "NESTED_LOOP_JOIN" not in plan and "CROSS_PRODUCT" not in plan


def test_many_samples_are_thinned_evenly(lab, sql):
    lab.run(case("work", samples=[float(n) for n in reversed(range(491))]))
    lab.land()
    (row,) = sql("FROM dashboard_samples(NULL)")
    assert row["drawn"] == list(range(0, 491, 10))
    assert row["quartiles"] == [122.5, 245, 367.5]
