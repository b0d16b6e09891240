"""Numbers the distinct values of a column, so that Python needs to look at each only once."""

from collections.abc import Hashable
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Key = TypeVar("Key", bound=Hashable)
# For each row, the number of its value. They count from 0, in the order in which the values first appear.
Codes: TypeAlias = NDArray[np.integer[Any]]


class Numbering(dict[Key, int]):
    """Gives each new key the next number."""

    def __missing__(self, key: Key) -> int:
        self[key] = number = len(self)
        return number


def distinct(column: pa.Array) -> tuple[pa.Array, Codes]:
    """NULL is a value like any other."""
    encoded = column.dictionary_encode(null_encoding="encode")
    return encoded.dictionary, encoded.indices.to_numpy()


def combinations(first: NDArray[Any], *others: NDArray[Any]) -> Codes:
    """The codes of the rows that these columns of small whole numbers make."""
    keys = first.astype(np.int64)
    for other in others:
        if keys.max(initial=0) >= 2**31:
            keys = distinct(pa.array(keys))[1].astype(np.int64)
        keys = keys * (int(other.max(initial=0)) + 1) + other
    return distinct(pa.array(keys))[1]


def first_rows(codes: Codes) -> NDArray[np.intp]:
    """The row in which each code first appears."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def offsets_of(lengths: NDArray[Any]) -> NDArray[np.int64]:
    """Where each list of these lengths starts among all their items, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
