"""Plays recorded noise back as many comparisons in turns at once, and judges them with benchhouse's own SQL.

A recording is a CSV with a column for each benchmark and a row for each of many consecutive runs of unchanged code.
"""

import itertools
from dataclasses import dataclass, field
from functools import cache

import duckdb
import numpy as np
import polars as pl

from flows.planning.plan import LEAST_PAIRS, MOST_PAIRS
from warehouse.store.querying import catalog

# Stand-ins for the two relations that ab_delta reads. Each comparison is a suite of its own, and has no history.
_TABLES = """
CREATE TABLE measured (suite TEXT, round BIGINT, side TEXT, benchmark TEXT, value DOUBLE);
CREATE VIEW series_results AS SELECT
    concat_ws('/', suite, round, side) AS run_id, suite || benchmark AS series_id, benchmark, value,
    MAP {}::MAP(TEXT, TEXT) AS params, params AS tags, NULL::TEXT AS variant, 0 AS seq, 1 AS occurrence,
    'time' AS metric, 's' AS unit, false AS higher_is_better, true AS is_primary, 'mean' AS estimator,
    'table' AS format,
    NULL::DOUBLE AS low, low AS high, low AS stddev, low AS n, low AS samples
FROM measured;
CREATE VIEW runs_in_turns AS SELECT
    *, concat_ws('/', suite, round, side) AS run_id, '' AS backend, '' AS host, '' AS device, NULL::TEXT AS device_id,
    []::STRUCT(key TEXT, value TEXT)[] AS case_terms, NULL::TEXT[] AS only_series, 0 AS op_count, side AS commit_sha,
    false AS dirty, NULL::TEXT AS edits, suite AS invocation_id, NULL::TEXT AS content_hash, 0 AS input_part,
    round AS started_at, MAP {'ab_side': side} AS tags, MAP {}::MAP(TEXT, TEXT) AS matrix
FROM (SELECT DISTINCT suite, round, side FROM measured);
CREATE TABLE run_order (run_id TEXT, place INT, run_position INT, is_baseline BOOLEAN, measurement_id TEXT);
CREATE TABLE waivers (series_id_a TEXT, series_id_b TEXT, waived_pct DOUBLE);
"""
_LOOK = """
WITH sides AS MATERIALIZED (FROM described_sides('runs_in_turns', 'ab_side=a', 'ab_side=b')),
deltas AS MATERIALIZED (FROM ab_delta('', '', side_runs := 'sides')),
limited AS (
    SELECT * EXCLUDE (asked_pct) REPLACE (asked_pct AS gate_pct)
    FROM gate_limits('deltas', 0, []::STRUCT(benchmark TEXT, metric TEXT, pct DOUBLE, ignore BOOLEAN)[], 'waivers')
    JOIN asked USING (suite)
)
SELECT
    suite, benchmark, pairs, runs_b, value_a, value_b, ci_low, ci_high, worse_pct,
    verdict, standing, is_settled, is_known
FROM gate_standings('limited') ORDER BY suite
"""


def read_recording(path):
    return pl.read_csv(path).to_numpy()


class Machine:
    """Gives the rows of a recording in their order, from a random one on."""

    def __init__(self, recording, random):
        self.recording, self.random = recording, random
        self._rows = itertools.count(random.integers(len(recording)))

    def run(self):
        return self.recording[next(self._rows) % len(self.recording)]


@dataclass(eq=False)
class Turns:
    """One comparison. `factors` gives, for a side, what each benchmark's time in a run is multiplied by.

    `ends_on` is the column of gate_standings that ends a benchmark. Without `drops_decided`, all run to the end.
    """

    machine: Machine
    factors: object
    left: list
    pct: float
    ends_on: str = "is_settled"
    drops_decided: bool = True
    pairs: int = 0
    rows: list = field(default_factory=list)
    measured: list = field(default_factory=list)
    _drawn: list = field(default_factory=list)

    def results_until(self, pairs):
        """What further pairs measure, up to that one, if no benchmark is dropped meanwhile."""
        while len(self._drawn) < pairs:
            sides = self.machine.random.permutation(["a", "b"])
            self._drawn.append([(str(side), self.machine.run() * self.factors(side)) for side in sides])
        return [
            (pair + 1, side, str(column), float(times[column]))
            for pair in range(self.pairs, pairs)
            for side, times in self._drawn[pair]
            for column in self.left
        ]

    def take(self, pairs, rows):
        """Moves on to that pair, after which the standings are `rows`."""
        self.measured += self.results_until(pairs)
        self.pairs, self.rows = pairs, rows
        left = [int(row["benchmark"]) for row in rows if not row[self.ends_on]]
        if pairs == MOST_PAIRS or not left:
            self.left = []
        elif self.drops_decided:
            self.left = left


def decide(comparisons, looks_at_once=1):
    """Runs each until nothing is left of it or its pairs are spent, and leaves its last standings in `rows`.

    Planning the query takes longer than a few looks do, so one query may hold several. Those that follow a look at
    which a benchmark was dropped are thrown away.
    """
    while going := [turns for turns in comparisons if turns.left]:
        looks = [
            (turns, pairs)
            for turns in going
            for pairs in range(max(turns.pairs + 1, LEAST_PAIRS), MOST_PAIRS + 1)[:looks_at_once]
        ]
        assumed = {turns: set(turns.left) for turns in going}
        for (turns, pairs), rows in zip(looks, _standings(looks), strict=True):
            if set(turns.left) == assumed[turns]:
                turns.take(pairs, rows)


def _standings(looks):
    connection, suites = _connection(), [f"{number:06}" for number in range(len(looks))]
    results = [
        (suite, *result)
        for suite, (turns, pairs) in zip(suites, looks, strict=True)
        for result in turns.measured + turns.results_until(pairs)
    ]
    connection.register("asked", pl.DataFrame({"suite": suites, "asked_pct": [float(t.pct) for t, _ in looks]}))
    connection.register("new", pl.DataFrame(results, ["suite", "round", "side", "benchmark", "value"], orient="row"))
    found = connection.execute("CREATE OR REPLACE TABLE measured AS FROM new").execute(_LOOK)
    columns = [column[0] for column in found.description]
    by_suite = itertools.groupby(found.fetchall(), key=lambda row: row[0])
    return [[dict(zip(columns, row, strict=True)) for row in rows] for _, rows in by_suite]


@cache
def _connection():
    connection = duckdb.connect()
    connection.execute(_TABLES)
    given = {"series_results", "run_order", "ab_sides"}
    for name in catalog.in_dependency_order(["described_sides", "ab_delta", "gate_limits", "gate_standings"], given):
        if name in catalog.definitions():
            # The runs are passed in, so the selectors' own stage is never read.
            connection.execute(catalog.definition(name).replace("FROM ab_sides(a, b)", "SELECT 1"))
    return connection


def quiet_recording(random, runs=600, benchmarks=12):
    """Synthetic: 1% of normal noise, as a dedicated machine has."""
    return np.exp(random.normal(0, 0.01, (runs, benchmarks)))
