"""What a bisection is asked."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    """`commits` run from GOOD to BAD."""

    commits: list[str]
    benchmark: str
    params: Mapping[str, str]
    most_repeats: int

    def allows(self, params: Mapping[str, str]) -> bool:
        return self.params.items() <= params.items()
