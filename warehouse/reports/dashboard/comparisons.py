"""The comparisons that are worked out ahead, since a static site cannot compare any two runs on demand."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from warehouse.reports.comparison.causes import LEADING_OPS
from warehouse.reports.comparison.query import compare
from warehouse.reports.comparison.report import comparison_warnings
from warehouse.reports.dashboard.build import Build, panel, rows_of
from warehouse.rows import Rows

PAIRS_AN_OCCASION = 12
# What leading_ops gives, as a user can ask for it.
_LEADING = "FROM ab_ops($1, $2) WHERE is_cause OR rank = 1 ORDER BY abs(cause_usec) DESC, category, rank LIMIT $3"


@dataclass(frozen=True)
class Written:
    index: str
    run_ids: list[str]


def write(build: Build) -> Written:
    pairs = build.ask("FROM dashboard_pairs('found_steps', $1)", PAIRS_AN_OCCASION)
    listed, compared = list(rows_of(pairs)), []
    for number, pair in enumerate(listed, 1):
        # The noise comes from the runs around the two sides, so any run of their place can change a verdict.
        key = "comparison", pair["selector_a"], pair["selector_b"], build.place_stamps[pair["place"]]
        compared.append(build.site.once(partial(_compare, build, pair), *key))
        build.on_progress(0.6 + 0.25 * number / len(listed))
    return Written(
        build.site.add_data("comparisons", {"pairs": pairs, "compared": compared}),
        [run_id for pair in listed for run_id in pair["run_ids_a"] + pair["run_ids_b"]],
    )


def _compare(build: Build, pair: dict[str, Any]) -> dict[str, Any]:
    sides = pair["selector_a"], pair["selector_b"]
    comparison = compare(build.database, *sides)
    summary = Rows(list(comparison.summary), [list(comparison.summary.values())])
    page = {
        "deltas": panel(comparison.deltas, "FROM ab_delta($1, $2)", *sides),
        "ops": panel(comparison.causes.ops, _LEADING, *sides, LEADING_OPS, without="unexplained_pct"),
        "samples": build.ask("FROM dashboard_samples($1)", pair["run_ids_a"] + pair["run_ids_b"]),
        "warnings": comparison_warnings(comparison),
    }
    named = comparison.causes.named or {}
    cause = Rows(list(named), [list(named.values())] if named else [])
    return {
        "file": build.site.add_data("comparison", page),
        "summary": panel(summary, "FROM ab_summary($1, $2)", *sides),
        "cause": panel(cause, "FROM ab_cause($1, $2)", *sides),
    }
