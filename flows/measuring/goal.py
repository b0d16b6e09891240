"""What runs in turns are to find out. It is plain data, so that it can be sent to a worker."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, Self

from warehouse.gate_rules import GateRule
from warehouse.reports.comparison.gate import Limits
from warehouse.rows import Row


def series_key(row: Row) -> str:
    """Names a series among those of one job, at whatever commit and on whatever machine."""
    return json.dumps([row["benchmark"], sorted(row["params"].items()), row["occurrence"], row["metric"]])


@dataclass(frozen=True)
class Goal:
    """Whether the second side is slower than the first by the `limits`, or with `seeks_faster` the other way round.

    `benchmarks` are patterns, `series` are keys, and `params` must all be there. Where one is empty, any will do.
    A series needs more runs `until` it is settled as at a gate, or known not to have changed in either direction.
    """

    limits: Limits
    benchmarks: tuple[str, ...] = ()
    until: Literal["settled", "known", "one is slower"] = "settled"
    series: tuple[str, ...] = ()
    params: dict[str, str] = field(default_factory=dict)
    seeks_faster: bool = False

    @classmethod
    def of_series(cls, rows: Iterable[Row], pct: float, *, seeks_faster: bool = False) -> Self:
        """Whether these series have changed by `pct`, accepted or not."""
        rows = list(rows)
        rules = [GateRule(metric=name) for name in sorted({row["metric"] for row in rows if not row["is_primary"]})]
        return cls(
            Limits(pct, rules, honours_acceptances=False),
            tuple(sorted({row["benchmark"] for row in rows})),
            series=tuple(sorted(map(series_key, rows))),
            seeks_faster=seeks_faster,
        )

    def wanted(self, rows: Iterable[Row]) -> list[Row]:
        """The rows of gate_standings that this is about, less those of which nothing can be said."""
        return [
            row
            for row in rows
            if row["noise_source"]
            and self.params.items() <= row["params"].items()
            and (not self.series or series_key(row) in self.series)
        ]

    def undecided(self, rows: Iterable[Row]) -> list[Row]:
        wanted = [row for row in self.wanted(rows) if row["standing"] != "ungated"]
        if self.until == "one is slower" and any(row["verdict"] == "slower" and row["is_known"] for row in wanted):
            return []
        return [row for row in wanted if not row["is_settled" if self.until == "settled" else "is_known"]]
