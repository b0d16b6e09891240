"""Rows of `ops` as every profiler's reader writes them, so that the same work reads the same in each."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from warehouse.decoding import storable
from warehouse.readers.records import Diagnostic, Frame

ROWS_A_FRAME = 20_000

_TEXTS = ("device", "category", "op", "names", "layer_path", "dims", "dtypes", "kernel", "code_path", "details")
_COLLECTIVE = re.compile(r"(?:void |_Z\d+)?(?:nccl|rccl|msccl)[A-Z]|oneccl_|hcom_")
_HCCL_COUNTERS = re.compile(r"^(hcom_[A-Za-z]+_)[_\d]+$")
_KINDS_NAMED = 5

Op = dict[str, Any]


def kernel_category(name: str) -> str:
    """`collective` for a kernel of NCCL or its relatives, which mostly waits for other devices; else `kernel`."""
    return "collective" if _COLLECTIVE.match(name) else "kernel"


def ascend_op(name: str) -> str:
    """The name of an Ascend task, without the group and counters that a collective has, as in `hcom_send__12_3_1`."""
    return _HCCL_COUNTERS.sub(r"\1", name)


def launch_dims(grid: Iterable[object], block: Iterable[object]) -> str | None:
    """As in `grid 8:1:1 block 32:4:1`. None if a size is unknown."""
    sides = [list(grid), list(block)]
    if not all(side and None not in side for side in sides):
        return None
    return "grid {} block {}".format(*(":".join(map(str, side)) for side in sides))


def left_out(counts: Counter[str], what: str, remedy: str = "") -> Iterator[Diagnostic]:
    """One diagnostic that counts, by kind, the timed things that a reader does not read."""
    if total := counts.total():
        kinds = [f"{count} of {kind[:60]}" for kind, count in (+counts).most_common(_KINDS_NAMED)]
        listed = ", ".join(kinds + ["..."] * (len(+counts) > _KINDS_NAMED))
        yield Diagnostic(f"timed {what} left out: {total} ({listed}){remedy and '. '}{remedy}")


def framed(ops: Iterable[Op | Diagnostic]) -> Iterator[Frame | Diagnostic]:
    """Gathers rows into frames. A row that stands for several calls has `calls` and `max_usec`, which may be None."""
    waiting: list[Op] = []
    for op in ops:
        if isinstance(op, Diagnostic):
            yield op
            continue
        if waiting and (len(waiting) == ROWS_A_FRAME or op.keys() != waiting[0].keys()):
            yield _frame(waiting)
            waiting = []
        waiting.append(op)
    if waiting:
        yield _frame(waiting)


def _frame(ops: list[Op]) -> Frame:
    # Listing the formats must not import Polars.
    import polars as pl

    schema = {name: pl.String if name in _TEXTS else pl.Float64 if "usec" in name else pl.Int64 for name in ops[0]}
    columns = {name: [op[name] for op in ops] for name in schema}
    # JSON can spell half of a surrogate pair, which Polars refuses.
    names = {
        name: [text and storable(text) for text in columns[name]] for name in ("op", "layer_path") if name in schema
    }
    return Frame("ops", pl.DataFrame(columns | names, schema))
