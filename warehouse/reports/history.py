"""Each series' trend as a sparkline."""

from collections.abc import Sequence

from warehouse.reports.cases import named
from warehouse.reports.document import Document, filled_columns
from warehouse.reports.text import cell_text, counted, percent, quantity, short_commit
from warehouse.rows import Rows
from warehouse.store.database import Database

_BARS = "▁▂▃▄▅▆▇█"
_NEWEST_ROWS = """
FROM chosen
QUALIFY $1::BIGINT IS NULL OR row_number() OVER (PARTITION BY series_id ORDER BY position DESC) <= $1
ORDER BY
    suite, backend, host, device, benchmark, arg_max(params, position) OVER (PARTITION BY series_id), occurrence,
    metric, variant, position
"""


def drop_unmerged(database: Database) -> int:
    """Takes the commits that the baseline branch does not hold out of `chosen`, in series that have others.

    Gives the number of runs.
    """
    database.query("CREATE OR REPLACE TEMP TABLE unmerged AS FROM unmerged_history('chosen')")
    database.query("DELETE FROM chosen WHERE (series_id, run_id) IN (SELECT (series_id, run_id) FROM unmerged)")
    return int(database.query("SELECT count(DISTINCT run_id) FROM unmerged").values[0][0])


def history_rows(database: Database, newest: int | None) -> Rows:
    """The rows of the temporary table `chosen`, or the newest of each series."""
    return database.query(_NEWEST_ROWS, newest)


def history_document(database: Database, newest: int) -> Document:
    """Reports on the temporary table `chosen`. A lone series also gets a list of its runs."""
    trends = named(database.query("FROM trends('chosen', $1)", newest))
    if not trends:
        return Document()
    columns = {
        "benchmark": [trend["name"] for trend in trends],
        "runs": [str(trend["runs"]) for trend in trends],
        "trend": [sparkline(trend["recent"], trend["lowest"], trend["highest"]) for trend in trends],
        **{
            figure: [quantity(trend[figure], trend["unit"]) for trend in trends]
            for figure in ("lowest", "highest", "latest")
        },
        "first to last": [percent(trend["delta_pct"]) if len(trend["recent"]) > 1 else "" for trend in trends],
    }
    document = Document([filled_columns(*columns.items())])
    if len(trends) == 1:
        document.add(_run_table(history_rows(database, newest)))
    if any(trend["runs"] > newest for trend in trends):
        document.add(f"The newest {counted(newest, 'run')} of each series; --limit shows more.")
    if left_out := max(trend["runs_left_out"] for trend in trends):
        document.add(
            f"Trends leave out runs that are dirty, off the baseline branch or landed twice: up to {left_out} a series."
        )
    return document


def sparkline(values: Sequence[float], lowest: float, highest: float) -> str:
    if lowest == highest:
        return _BARS[len(_BARS) // 2 - 1] * len(values)
    return "".join(_BARS[round((value - lowest) / (highest - lowest) * (len(_BARS) - 1))] for value in values)


def _run_table(runs: Rows) -> Rows:
    return filled_columns(
        ("position", [str(run["position"]) for run in runs]),
        ("run_id", [run["run_id"] for run in runs]),
        ("started_at", [cell_text(run["started_at"]) for run in runs]),
        ("commit", [short_commit(run["commit_sha"] or "") for run in runs]),
        ("branch", [run["branch"] or "" for run in runs]),
        ("label", [run["label"] or "" for run in runs]),
        ("value", [quantity(run["value"], run["unit"]) for run in runs]),
        ("note", ["" if run["is_baseline"] else "not a baseline" for run in runs]),
    )
