"""Each stage of ab_delta alone, from given rows. The numbers are made up, and SciPy is the judge."""

import math

import duckdb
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
    "circumstances": "[]::STRUCT(key TEXT, value TEXT)[]",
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

    def given_pairs(self, pairs, **columns):
        """As ab_pairs gives them. A side is None or as for SERIES; `columns` have a value for each pair."""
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


def test_series_are_summed_up_by_side_without_a_far_outlier():
    values = {"a": [10, 11, 12, 11, 90], "b": [20, 22]}
    runs = [(side, f"'{side}{n}'", value) for side in values for n, value in enumerate(values[side])]
    stage = Stage("ab_series").given("given", SIDE_RUN, [{"side": f"'{side}'", "run_id": run} for side, run, _ in runs])
    stage.given("series_results", RESULT, [{"run_id": run, "value": value} for _, run, value in runs])
    assert stage.rows("side, runs, repeats, value, repeat_variance") == [
        ("a", 5, 4, 11, approx(2 / 3)),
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
    columns = "coalesce(x, y).benchmark, x.params['n'], y.params['n'], x IS NOT NULL AND y IS NOT NULL"
    assert Stage("ab_pairs").given("given", SERIES, rows).rows(f"{columns} AND is_on_shared_params, is_ambiguous") == [
        ("exact", "1", "1", False, False),
        ("exact", "2", "2", False, False),
        ("grown", "1", "1", True, False),
        ("split", "1", None, False, True),
        *[("split", None, "1", False, True)] * 2,
    ]


def test_tests_are_welchs_on_the_log_ratio_under_benjamini_and_hochberg():
    values = [10.2, 10.6, 12]
    a = {"value": 10, "repeats": 6, "repeat_variance": 0.09}
    pairs = [(a, {"value": value, "repeats": 8, "repeat_variance": 0.25}) for value in values]
    *tested, lone = Stage("ab_tests").given_pairs([*pairs, ({}, {})]).rows("noise_source, p_value, q_value", "x.seq")
    p_values = [
        stats.ttest_ind_from_stats(math.log(10), 0.03, 6, math.log(b), 0.5 / b, 8, equal_var=False).pvalue
        for b in values
    ]
    assert tested == [
        ("repeats", approx(p, rel=1e-3), approx(q, rel=1e-3))
        for p, q in zip(p_values, stats.false_discovery_control(p_values), strict=True)
    ]
    assert lone == (None, None, None)


@pytest.mark.parametrize(
    ("b", "source", "margin", "p", "q", "verdict"),
    [
        ({"value": 1.2}, "'repeats'", 0.05, 0.001, 0.01, "slower"),
        ({"value": 1.2, "higher_is_better": "true"}, "'repeats'", 0.05, 0.001, 0.01, "faster"),
        ({"value": 1.2}, "'repeats'", 0.15, 0.03, 0.4, "unsure"),
        ({"value": 1.01}, "'repeats'", 0.05, 0.6, 0.9, "same"),
        ({"value": 1.01}, "'repeats'", 0.5, 0.9, 0.9, "unsure"),
        ({"value": 1.02}, "'samples'", 0.001, 0.001, 0.001, "same"),
        ({"value": 1.05}, "'samples'", 0.001, 0.001, 0.001, "unsure"),
        (None, "NULL::TEXT", 0, 1, 1, "only_a"),
    ],
)
def test_verdicts(b, source, margin, p, q, verdict):
    tested = {"noise_source": source, "change": math.log(b["value"]) if b else 0, "margin": margin, "q_value": q}
    tested |= {"p_value": p, "pair_p_value": p, "is_ratio": "true", "is_constant": "false", "uses_history": "false"}
    stage = Stage("ab_verdicts").given_pairs([({}, b)], **{name: [value] for name, value in tested.items()})
    assert stage.rows("verdict, delta_pct") == [(verdict, approx(100 * b["value"] - 100) if b else None)]


def test_marts_read_staging_and_no_stored_table():
    marts = (catalog.SQL_FOLDER / "marts").rglob("*.sql")
    assert [path.name for path in marts if "stored_" in path.read_text(encoding="utf-8")] == []
