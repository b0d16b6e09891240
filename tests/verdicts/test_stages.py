"""Each stage of ab_delta alone, from given rows. The numbers are made up, and SciPy is the judge."""

import math

import duckdb
import numpy as np
import pytest
from pytest import approx
from scipy import stats

from warehouse.store.querying import catalog

SIDE_RUN = {
    "side": "'a'",
    "run_id": "'r'",
    "measurement_id": "run_id",
    "recency": "run_id",
    "case_terms": "[]::STRUCT(key TEXT, value TEXT)[]",
    **dict.fromkeys(["suite", "backend", "host", "device"], "'x'"),
    **dict.fromkeys(["run_tags", "fields"], "MAP {}::MAP(TEXT, TEXT)"),
    **dict.fromkeys(["asked", "contrasted"], "[]::TEXT[]"),
    **dict.fromkeys(["has_ops", "may_cross_variants"], "false"),
    "only_series": "NULL::TEXT[]",
    "turn": "NULL::STRUCT(comparison INT, side TEXT)",
}
CASE = {
    "benchmark": "'work'",
    "series_id": "benchmark",
    "params": "MAP {}::MAP(TEXT, TEXT)",
    "variant": "NULL::TEXT",
    "format": "'table'",
    **{"seq": "0", "occurrence": "0", "metric": "'time'", "unit": "'s'", "value": "1::DOUBLE"},
    **{"higher_is_better": "false", "is_primary": "true"},
}
RESULT = CASE | {
    "run_id": "'r'",
    "tags": "MAP {}::MAP(TEXT, TEXT)",
    "estimator": "'mean'",
    **dict.fromkeys(["low", "high", "stddev", "n", "samples"], "NULL::DOUBLE"),
}
SERIES = CASE | {
    **{name: SIDE_RUN[name] for name in ("side", "suite", "backend", "host", "device", "asked", "contrasted")},
    **dict.fromkeys(["may_cross_variants", "are_single_runs", "is_shared", "has_failed", "has_overlap"], "false"),
    **dict.fromkeys(["history_runs", "history_df", "history_variance", "repeat_variance", "sample_df"], "0"),
    **{"repeats": "1", "runs": "repeats", "run_ids": "[side]", "sample_error": "NULL::DOUBLE"},
    **{"is_history_relative": "true", "earlier_values": "NULL::DOUBLE[]"},
    "circumstances": "[]::UBIGINT[]",
    "turns": "NULL::STRUCT(turn STRUCT(comparison INT, side TEXT), recency INT, value DOUBLE)[]",
}
NO_TURNS = (
    "NULL::STRUCT(pairs INT, is_ratio BOOL, is_constant BOOL, change DOUBLE, low DOUBLE, high DOUBLE,"
    " p_value DOUBLE, value_a DOUBLE, value_b DOUBLE)"
)
ERROR = {
    **{"turns": NO_TURNS, "noise_source": "'repeats'", "is_ratio": "true", "df": 10, "error_a": 0},
    **dict.fromkeys(["is_assumed", "uses_history", "is_constant"], "false"),
}


class Stage:
    """An empty database with one stage, the functions that it calls, and the tables that it is given."""

    def __init__(self, name):
        self.name, self.connection = name, duckdb.connect()

    def given(self, table, defaults, rows):
        """Each value is SQL, and a row names only what differs from the defaults."""
        selects = (", ".join(f"{sql} AS {column}" for column, sql in (defaults | row).items()) for row in rows)
        self.connection.execute(f"CREATE TABLE {table} AS " + " UNION ALL ".join(f"SELECT {row}" for row in selects))
        return self

    def given_pairs(self, pairs, /, **columns):
        """As ab_delta joins them. A side is None or as for SERIES; a column is one value, or one for each pair."""
        columns = {name: given if isinstance(given, list) else [given] * len(pairs) for name, given in columns.items()}
        rows = [
            side | {"side": f"'{name}'", "seq": seq}
            for seq, pair in enumerate(pairs)
            for name, side in zip("ab", pair, strict=True)
            if side is not None
        ]
        more = "".join(f", [{', '.join(map(str, values))}][seq + 1] AS {name}" for name, values in columns.items())
        self.given("series", SERIES, rows).connection.execute(
            "CREATE TABLE given AS SELECT any_value(series) FILTER (side = 'a') AS x,"
            " any_value(series) FILTER (side = 'b') AS y, false AS is_on_shared_params, false AS is_ambiguous"
            f" {more} FROM series GROUP BY seq"
        )
        return self

    def rows(self, columns, order="ALL"):
        tables = {name for (name,) in self.connection.execute("SHOW TABLES").fetchall()}
        needed = [name for name in catalog.in_dependency_order([self.name], tables) if name in catalog.definitions()]
        assert [name for name in needed if "AS TABLE" in catalog.definition(name)] == [self.name]
        for name in needed:
            self.connection.execute(catalog.definition(name))
        return self.connection.execute(f"SELECT {columns} FROM {self.name}('given') ORDER BY {order}").fetchall()


def test_series_are_summed_up_by_side_with_a_trimmed_mean():
    values = {"a": [10, 11, 12, 11, 90], "b": [20, 22]}
    runs = [(side, f"'{side}{n}'", value) for side in values for n, value in enumerate(values[side])]
    stage = Stage("ab_series").given("given", SIDE_RUN, [{"side": f"'{side}'", "run_id": run} for side, run, _ in runs])
    stage.given("series_results", RESULT, [{"run_id": run, "value": value} for _, run, value in runs])
    assert stage.rows("side, runs, repeats, value, repeat_variance") == [
        ("a", 5, 3, approx(34 / 3), approx(1.2 / 2)),
        ("b", 2, 2, 21, 2),
    ]


@pytest.mark.parametrize("step", [1, 2])
def test_noise_is_that_of_the_history_whether_or_not_it_has_an_old_step(step):
    noise = stats.norm(0, 0.02).rvs(40, random_state=1)
    order = {"run_position": "0", "run_id": "'r' || run_position", "measurement_id": "run_id"}
    stage = Stage("ab_noise").given(
        "run_order", order | {"place": "'here'", "is_baseline": "true"}, [{"run_position": n} for n in range(41)]
    )
    history = [{"run_id": f"'r{n}'", "value": math.exp(e) * (step if n > 20 else 1)} for n, e in enumerate(noise)]
    own = {"side": "'a'", "series_id": "'work'", "unit": "'s'", "newest_run_id": "'r40'", "measurement_ids": "['r40']"}
    stage.given("series_results", RESULT, history).given("given", own, [{}, {"series_id": "'young'"}])
    assert stage.rows("series_id, history_runs, sqrt(history_variance)") == [
        ("work", 40, approx(0.02, rel=0.2)),
        ("young", 0, 0),
    ]


def test_pairs_are_exact_or_on_shared_params_and_never_one_of_several():
    def series(side, benchmark, params):
        return {"side": f"'{side}'", "benchmark": f"'{benchmark}'", "params": f"MAP {params}"}

    rows = [series(side, "exact", {"n": n}) for side in "ab" for n in "12"]
    rows += [series("a", "grown", {"n": "1"}), series("b", "grown", {"n": "1", "new": "x"})]
    rows += [series("a", "split", {"n": "1"}), *(series("b", "split", {"n": "1", "new": new}) for new in "xy")]
    stage = Stage("ab_pairs").given("given", SERIES, [row | {"id": number} for number, row in enumerate(rows)])
    assert stage.rows("id_a, id_b, id_a + id_b IS NOT NULL AND is_on_shared_params, is_ambiguous") == [
        (0, 2, False, False),
        (1, 3, False, False),
        (4, 5, True, False),
        (6, None, False, True),
        (None, 7, False, True),
        (None, 8, False, True),
    ]


def in_turns(a, b, **fields):
    """A pair of series with these values, run in turns."""

    def runs(side, values):
        turn = f"{{'comparison': 0, 'side': '{side}'}}"
        listed = (f"{{'turn': {turn}, 'recency': {n}, 'value': {value}::DOUBLE}}" for n, value in enumerate(values))
        return fields | {"turns": f"[{', '.join(listed)}]"}

    return runs("a", a), runs("b", b)


def turns_of(*pairs):
    return [turns for (turns,) in Stage("ab_turns").given_pairs(pairs).rows("turns", "x.seq")]


def disturbed(random, count):
    """Half a percent of noise, and two runs in five slowed by up to three times."""
    return random.normal(1, 0.005, count) * np.where(random.random(count) < 0.4, random.uniform(1, 3, count), 1)


def test_few_quiet_turns_get_welchs_test_allowing_for_the_looks():
    a, b = np.random.default_rng(0).normal([[1], [1.2]], 0.01, (2, 5))
    found, too_few = turns_of(in_turns(a, b), in_turns(a[:4], b))
    welch = stats.ttest_ind(np.log(b), np.log(a), equal_var=False)
    assert (found["pairs"], too_few) == (5, None)
    assert (found["low"], found["high"]) == approx(tuple(welch.confidence_interval()), rel=1e-5)
    assert found["p_value"] == approx(100 * welch.pvalue, rel=1e-3)


def test_disturbed_turns_get_the_rank_test_which_treats_both_sides_alike():
    random = np.random.default_rng(1)
    a, b = disturbed(random, 60), 1.1 * disturbed(random, 60)
    found, back, rate = turns_of(in_turns(a, b), in_turns(b, a), in_turns(1 / a, 1 / b, higher_is_better="true"))
    scores = np.log(stats.rankdata([*a, *b]) - 0.5)
    gaps = scores[60:] - scores[:60]
    looks = 3 * (math.log(60) - 3)
    assert found["p_value"] == approx(looks * 2 * stats.norm.sf(gaps.sum() / np.linalg.norm(gaps)), rel=1e-3)
    assert found["p_value"] < 0.005 < stats.ttest_ind(a, b).pvalue
    assert math.log(1.08) < found["low"] < math.log(1.1) < found["high"] < math.log(1.12)
    for other in (back, rate):
        assert (-other["high"], -other["low"]) == approx((found["low"], found["high"]), abs=1e-3)
        assert other["p_value"] == approx(found["p_value"])


def test_slow_runs_do_not_hide_behind_fast_ones_nor_does_a_coarse_clock_hide_them():
    a, b = np.random.default_rng(2).normal(1, 0.005, (2, 30))
    b[::3] *= 2
    some_slow, coarse = turns_of(in_turns(a, b), in_turns([12] * 27 + [13] * 3, [12] * 12 + [13] * 18))
    assert some_slow["change"] == approx(math.log(2) / 3, abs=0.01)
    assert coarse["change"] == approx(math.log(13 / 12) / 2, rel=0.01)


def test_looking_after_every_pair_seldom_convicts_unchanged_code():
    random = np.random.default_rng(3)
    runs = [(disturbed(random, 30), disturbed(random, 30)) for _ in range(40)]
    found = turns_of(*(in_turns(a[:count], b[:count]) for a, b in runs for count in (5, 8, 14, 21, 30)))
    assert sum(turns["p_value"] <= 0.05 for turns in found) <= 2
    assert sum(turns["low"] <= 0 <= turns["high"] for turns in found) >= 0.88 * len(found)


def test_errors_are_welchs_on_the_log_ratio_or_else_assumed():
    a, b = {"value": 10, "repeats": 6, "repeat_variance": 0.09}, {"value": 12, "repeats": 8, "repeat_variance": 0.25}
    stage = Stage("ab_errors").given_pairs([(a, b), ({}, {}), ({"value": 0}, {})], turns=NO_TURNS)
    (source, t, df), lone, zero = stage.rows("noise_source, change / standard_error, df", "x.seq")
    welch = stats.ttest_ind_from_stats(math.log(12), 0.5 / 12, 8, math.log(10), 0.03, 6, equal_var=False)
    assert (source, t, 2 * stats.t.sf(t, df)) == ("repeats", approx(welch.statistic), approx(welch.pvalue))
    assert (lone[0], zero[0]) == ("assumed", None)


@pytest.mark.parametrize(("repeats", "shift", "own"), [(1, 0.2, [-0.0, 0, 0, 0.01, 0.7]), (2, None, None)])
def test_only_a_single_run_can_shift_as_a_whole(repeats, shift, own):
    changes = [0.18, 0.19, 0.2, 0.21, 0.9]
    pairs = [({"repeats": repeats}, {"repeats": repeats})] * 5
    stage = Stage("ab_shifts").given_pairs(
        pairs, **ERROR, change=[f"{c}::DOUBLE" for c in changes], standard_error=0.01
    )
    shifts, own_changes = zip(*stage.rows("run_shift, own_change", "x.seq"), strict=True)
    assert (set(shifts), own_changes) == ({shift}, approx(own or changes))


def test_tests_are_students_under_benjamini_and_hochberg():
    changes = [0.01, 0.03, 0.1]
    given = ERROR | {"change": changes, "own_change": changes, "standard_error": 0.01, "run_shift": "NULL::DOUBLE"}
    rows = Stage("ab_tests").given_pairs([({}, {})] * 3, **given).rows("p_value, q_value", "x.seq")
    p_values = 2 * stats.t.sf(np.array(changes) / 0.01, 10)
    assert np.array(rows) == approx(np.array([p_values, stats.false_discovery_control(p_values)]).T, rel=1e-3)


@pytest.mark.parametrize(
    ("b", "source", "pairs", "margin", "p", "q", "verdict"),
    [
        ({"value": 1.2}, "repeats", 0, 0.05, 0.001, 0.01, "slower"),
        ({"value": 1.2, "higher_is_better": "true"}, "repeats", 0, 0.05, 0.001, 0.01, "faster"),
        ({"value": 1.2}, "repeats", 0, 0.15, 0.03, 0.4, "unsure"),
        ({"value": 1.01}, "repeats", 0, 0.05, 0.6, 0.9, "same"),
        ({"value": 1.01}, "repeats", 0, 0.5, 0.9, 0.9, "unsure"),
        ({"value": 1.2}, "repeats", 20, 0.05, 0.001, 0.01, "slower"),
        ({"value": 1.2}, "repeats", 20, 0.1, 0.01, 0.01, "unsure"),
        ({"value": 1.01}, "repeats", 20, 0.008, 0.2, 0.5, "same"),
        ({"value": 1.02}, "samples", 0, 0.24, 0.9, 0.9, "same"),
        ({"value": 1.4}, "samples", 0, 0.24, 0.005, 0.005, "unsure"),
        ({"value": 1.6}, "samples", 0, 0.24, 0.001, 0.001, "slower"),
        (None, "repeats", 0, 0, 1, 1, "only_a"),
    ],
)
def test_verdicts(b, source, pairs, margin, p, q, verdict):
    change = math.log(b["value"]) if b else 0
    tested = ERROR | {"noise_source": f"'{source}'", "is_assumed": source == "samples", "pairs": pairs}
    tested |= {"change": change, "own_change": change, "low": change - margin, "high": change + margin}
    tested |= {"value_a": 1.0, "value_b": b["value"] if b else "NULL::DOUBLE", "run_shift": "NULL::DOUBLE"}
    tested |= {"differing_circumstances": "NULL::TEXT[]", "history_runs": 0}
    stage = Stage("ab_verdicts").given_pairs([({}, b)], **tested, p_value=p, pair_p_value=p, q_value=q)
    assert stage.rows("verdict, delta_pct") == [(verdict, approx(100 * b["value"] - 100) if b else None)]


def test_marts_read_staging_and_no_stored_table():
    marts = (catalog.SQL_FOLDER / "marts").rglob("*.sql")
    assert [path.name for path in marts if "stored_" in path.read_text(encoding="utf-8")] == []
