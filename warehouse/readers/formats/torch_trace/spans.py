"""Gathers a trace's spans by likeness, so that only the first of each needs a closer look."""

from collections.abc import Sequence

import polars as pl
from msgspec.json import Encoder

from warehouse.readers.formats.torch_trace.events import Event
from warehouse.readers.parsing.chrome_trace import nanoseconds

# No JSON holds this character as it is.
_SEPARATOR = b"\0"
_PLAIN_TIME = r"^[0-3]?[0-9]{1,15}(?:\.[0-9]{1,3})?$"


class Spans:
    """Spans of one likeness differ only in their times and ids. `examples` has the first of each likeness."""

    def __init__(self) -> None:
        self.examples: list[Event] = []
        self._known: dict[bytes, int] = {}
        self._likenesses: list[int | None] = []
        self._texts: dict[str, list[str]] = {"start": [], "duration": [], "correlation": []}

    def __len__(self) -> int:
        return len(self._likenesses)

    def add(self, spans: Sequence[Event]) -> None:
        if not spans:
            return
        encode = Encoder().encode
        # fmt: off
        keys = [
            encode((
                span.cat, span.name, span.pid, span.tid, (args := span.args).dims, args.old_dims, args.types,
                args.strides, args.task_type, args.thread_id, args.device, args.grid, args.block,
            ))
            for span in spans
        ]
        # fmt: on
        likenesses = list(map(self._known.get, keys))
        for row in [row for row, likeness in enumerate(likenesses) if likeness is None]:
            likenesses[row] = self._known.setdefault(keys[row], len(self.examples))
            if len(self._known) > len(self.examples):
                self.examples.append(spans[row])
        self._likenesses += likenesses
        columns = [span.ts for span in spans], [span.dur for span in spans], [span.args.correlation for span in spans]
        for texts, values in zip(self._texts.values(), columns, strict=True):
            texts.append(_SEPARATOR.join(values).decode())

    def frame(self) -> pl.DataFrame:
        """Each span's `likeness`, `start`, `duration` and `correlation`. What is no such number is NULL."""
        start, duration, correlation = (
            pl.Series(texts, dtype=pl.String).str.split(_SEPARATOR.decode()).explode() for texts in self._texts.values()
        )
        frame = pl.DataFrame({"likeness": pl.Series(self._likenesses, dtype=pl.UInt32)}).with_columns(
            start=_nanoseconds(start),
            duration=_nanoseconds(duration),
            correlation=correlation.cast(pl.Int64, strict=False),
        )
        return frame.with_columns(
            pl.when(pl.col(name) >= least).then(name) for name, least in (("duration", 0), ("correlation", 1))
        )


def _nanoseconds(microseconds: pl.Series) -> pl.Series:
    texts = microseconds.str.strip_chars('"')
    times = texts.cast(pl.Decimal(19, 3), strict=False).to_physical().cast(pl.Int64, strict=False)
    odd = (~texts.str.contains(_PLAIN_TIME)).arg_true()
    return times.scatter(odd, pl.Series(list(map(nanoseconds, texts.gather(odd))), dtype=pl.Int64))
