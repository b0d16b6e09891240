"""Which questions a written site has the answers to.

It has every list, series and run. Comparisons, profiles and a run's results are large, so it has those that the
morning leads to and then the newest, as far as a budget goes.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

from warehouse.reports.dashboard.asking import Answer, Asking
from warehouse.reports.dashboard.bundle import Key
from warehouse.reports.dashboard.questions import answers
from warehouse.rows import Row

MOST_ROWS = 300
# So many of a kind are written, or fewer where they stand for many results.
MOST = {"compare": 60, "profile": 36, "speedup": 12, "sweep": 12, "details": 250}
MOST_RESULTS = 10_000

# Runs that were made in bulk must not push out last night's.
_DETAILED = """
SELECT run_id, result_count FROM runs
ORDER BY
    run_id NOT IN (SELECT run_id FROM dashboard_failures LIMIT 50),
    trigger IN ('backfill', 'bisect', 'investigate') OR map_contains(tags, 'ab_step'),
    started_at DESC, landed_at DESC, run_id
LIMIT $1
"""


class Survey:
    """Asks questions, and hands each answer to `write`."""

    def __init__(self, asking: Asking, write: Callable[[str, Iterable[tuple[Key, Answer]]], None]) -> None:
        self._asking, self._write = asking, write

    def series(self) -> None:
        listed = self._one("series")["series"].rows
        self._one("changes")
        self._one("moved")
        self._each("trend", [(name,) for name in listed.column("series_id")])

    def runs(self) -> None:
        self._each("run", [(name,) for name in self._one("runs")["runs"].rows.column("run_id")])
        newest = self._asking.database.query(_DETAILED, MOST["details"]).values
        self._each("details", _within_budget("details", (((name,), min(size, MOST_ROWS)) for name, size in newest)))

    def scaling(self) -> None:
        rivals = self._one("rivals")["rivals"].rows
        for question in ("speedup", "unpaired"):
            self._each(
                question, [(row["suite"], row["baseline"], row["contender"]) for row in rivals][: MOST["speedup"]]
            )
        self._each("crossovers", [("",)])
        sweeps = list(self._one("sweeps")["sweeps"].rows)
        ways = (((row["selector"], by), row["results"]) for row in sweeps for by in ("", *row["settings"][:2]))
        self._each("sweep", _within_budget("sweep", ways))

    def morning(self) -> None:
        self._one("findings")
        findings, suspects = self._one("overview")["findings"].rows, self._one("suspects")["suspects"].rows
        pairs, cards = self._one("pairs")["pairs"].rows, self._one("standing")["cards"].rows
        self._one("causes")
        steps = self._asking.database.query("FROM dashboard_steps(NULL, TRUE) WHERE state = 'standing'")
        leads = [row for rows in (findings, suspects, cards, pairs, steps) for row in rows if row["selector_a"]]
        sides = _within_budget("compare", ((_sides(row), row.get("result_count", 0)) for row in leads))
        profiled = {
            key: [run["run_id"] for run in answer["sides"].rows if run["op_count"]]
            for key, answer in self._kept("compare", sides)
            if "sides" in answer
        }
        explained = ((*_sides(row), row.get("series_id", "")) for row in leads if profiled.get(_sides(row)))
        self._each("explanation", list(dict.fromkeys(explained))[: MOST["compare"]])
        newest = self._one("profiles")["runs"].rows.column("run_id")
        run_ids = [*newest[:12], *(name for names in profiled.values() for name in names[:1] + names[-1:]), *newest]
        self._each("profile", [(name,) for name in dict.fromkeys(run_ids)][: MOST["profile"]])

    def _one(self, question: str) -> Answer:
        return self._kept(question, [()])[0][1]

    def _kept(self, question: str, keys: Sequence[Key]) -> list[tuple[Key, Answer]]:
        found = list(answers(self._asking, question, keys))
        self._write(question, found)
        return found

    def _each(self, question: str, keys: Sequence[Key]) -> None:
        self._write(question, answers(self._asking, question, keys))


def _sides(row: Row) -> Key:
    return row["selector_a"], row["selector_b"]


def _within_budget(question: str, sized: Iterator[tuple[Key, int]]) -> list[Key]:
    """The first distinct keys, each with the number of results that it stands for."""
    chosen: dict[Key, int] = {}
    for key, size in sized:
        if len(chosen) == MOST[question] or sum(chosen.values()) >= MOST_RESULTS:
            break
        chosen[key] = max(size, chosen.get(key, 0))
    return list(chosen)
