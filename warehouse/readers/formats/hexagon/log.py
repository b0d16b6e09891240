"""Turns a whole log into frames of ops and spans, with its facts and its faults."""

import os
from collections.abc import Iterator

import polars as pl

from warehouse.readers.formats.hexagon.batches import census, in_batches, is_event, kind, still_open
from warehouse.readers.formats.hexagon.lines import HAS_FEW_CYCLES, RecordFinder, Records
from warehouse.readers.formats.hexagon.shapes import Kind
from warehouse.readers.formats.hexagon.spans import find_spans, untraced_threads
from warehouse.readers.input.prefetch import prefetched
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.capped_diagnostics import CappedDiagnostics
from warehouse.readers.records import Diagnostic, Facts, Frame, Record, Setting

CHUNK_BYTES = 5 << 20
# On two cores, a second chunk at a time would only cost memory.
_FINDERS = 2 if (os.cpu_count() or 1) > 2 else 1
# 2^32 cycles at 2.1 GHz.
_WRAP_USEC = 2_000_000

_TAGS = {
    "hexagon_arch": r"ggml-hex: Hexagon Arch version (v[0-9]+)",
    "pmu_events": r"ggml-hex: Profiling mode [0-9]+ : pmu-evt \[ *([0-9a-fA-Fx, ]*?) *\]",
    "closing_line": r"(common_perf_print|llama_perf_context_print)",
}
_VERBOSE_LINE = r"ggml-hex: [^ ]+ (?:execute-op|graph-compute) "
# What batches and spans need to know of a record.
_NO_RECORDS = pl.DataFrame(
    schema=dict.fromkeys(("place", "line", "seq", "start", "cycles", "announced_ops"), pl.Int64())
    | dict.fromkeys(("start_cycles", "batch_seq"), pl.Int64())
    | dict.fromkeys(("device", "dtypes", "event"), pl.Categorical())
    | {"kind": pl.Int8(), "thread": pl.Int32(), "info": pl.Int32(), "is_start": pl.Boolean()}
)


def read_log(source: Source) -> Iterator[Record]:
    log = _Log()
    chunks = prefetched(RecordFinder(), source.chunks(CHUNK_BYTES), _FINDERS)
    for records in prefetched(lambda chunk: list(log.add(chunk)), chunks, workers=1):
        yield from records
    yield from log.finish()


def _by_device(rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    # Most logs have one device, and partitioning copies every column.
    if rows["device"].to_physical().n_unique() == 1:
        return {rows["device"][0]: rows}
    return {str(device): own for (device,), own in rows.partition_by("device", as_dict=True).items()}


class _Log:
    """Ops are passed on at once. Spans and checks need a whole batch, so each device's last one is held back."""

    def __init__(self) -> None:
        self._lines = 0
        self._ops = 0
        self._missing_ops = 0
        self._is_verbose = False
        self._last_long_layout = ""
        self._long_layouts: set[str] = set()
        self._tags: dict[str, Setting] = {}
        self._held: dict[str, pl.DataFrame] = {}
        self._diagnostics = CappedDiagnostics()

    def add(self, records: Records) -> Iterator[Record]:
        line = pl.col("line").cast(pl.Int64) + self._lines
        self._lines += records.line_count
        self._note(records.other_lines)
        ops, cut = self._whole_and_cut(records.ops)
        unread = pl.concat([records.unread[["line"]], cut[["line"]]]).with_columns(line).sort("line")
        yield from self._diagnostics.about(unread, "this profile record is cut off or garbled; skipped")
        ops = ops.with_columns(line, seq=pl.int_range(pl.len()) + self._ops)
        self._ops += len(ops)
        parts = [_NO_RECORDS]
        if len(ops):
            parts.append(ops.select(name for name in _NO_RECORDS.columns if name in ops))
            yield from self._diagnostics.about(
                ops.filter(kind == Kind.OP, pl.col("usec") > _WRAP_USEC),
                "{} ran so long that its 32-bit cycle count may have wrapped; its usec is right",
                pl.col("op"),
            )
        if len(records.events):
            parts.append(records.events.with_columns(line))
        rows = pl.concat(parts, how="diagonal")
        if len(parts) > 2:
            rows = rows.sort("place")
        placed, closed = [], []
        for device, new in _by_device(rows).items():
            batched = self._batched(device, new)
            placed.append(batched.tail(len(new)).filter(~is_event).select("seq", "batch_seq", "start_cycles"))
            first_open = still_open(batched)
            closed.append(batched[:first_open])
            self._held[device] = batched[first_open:].drop("batch")
        if len(ops):
            ops = ops.hstack(pl.concat(placed).sort("seq").drop("seq"))
            yield Frame("ops", ops.drop("line", "place", "kind", "start", "announced_ops", "is_long"))
        for batched in closed:
            yield from self._close(batched)

    def finish(self) -> Iterator[Record]:
        for held in self._held.values():
            yield from self._close(in_batches(held))
        yield from self._diagnostics.remainder()
        if self._ops:
            yield Facts(device="hexagon", tags=self._tags | {"missing_ops": self._missing_ops or None})
        elif self._is_verbose:
            yield Diagnostic("the ggml-hex lines hold no timings; run with GGML_HEXAGON_PROFILE=1 and -v")

    def _whole_and_cut(self, ops: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """A line that stops at its times may be whole, unless others in its layout go on."""
        if ops.is_empty():
            return ops, ops
        is_long, layout = pl.col("is_long"), pl.col("layout").cast(pl.String)
        before, self._last_long_layout = self._last_long_layout, ops["layout"][-1] if ops["is_long"][-1] else ""
        self._long_layouts.update(ops["layout"].filter(ops["is_long"]).unique())
        if ops["is_long"].all():
            return ops, ops.clear()
        follows_long = pl.when(is_long).then(layout).otherwise(pl.lit("")).shift(fill_value=before) == layout
        # Generations 3 and 4 share a layout, and one log may hold both.
        looks_cut = (layout != "colons") | pl.col("start").is_not_null() | HAS_FEW_CYCLES
        is_cut = ~is_long & (follows_long | (layout.is_in(list(self._long_layouts)) & looks_cut))
        return ops.filter(~is_cut), ops.filter(is_cut)

    def _batched(self, device: str, new: pl.DataFrame) -> pl.DataFrame:
        batched = in_batches(pl.concat([self._held[device], new]) if device in self._held else new)
        return batched.with_columns(batch_seq=pl.col("seq").min().over("batch"))

    def _close(self, batched: pl.DataFrame) -> Iterator[Record]:
        found, announced = pl.col("found_ops"), pl.col("announced_ops")
        uneven = census(batched).filter(found != announced)
        self._missing_ops += uneven.select((announced - found).clip(0).sum()).item()
        yield from self._diagnostics.about(
            uneven, "this batch ran {} ops and the log has {}; it was cut or filtered", announced, found
        )
        yield from self._diagnostics.about(
            untraced_threads(batched),
            "this batch traced threads that have no trace line ({}), so timelines leave them out; "
            "the log was cut or filtered",
            pl.col("threads"),
        )
        if (batched["kind"] >= Kind.BATCH_EVENT).any():
            spans = find_spans(batched)
            thread = pl.col("thread")
            yield from self._diagnostics.about(
                spans.filter(pl.col("event").is_null()),
                "the trace of thread {} ends early, so its time after this is unknown; "
                "if the log is whole, raise GGML_HEXAGON_OPTRACE",
                thread,
            )
            yield from self._diagnostics.about(
                spans.filter(pl.col("start_cycles").is_null()), "thread {} stops an event that it never started", thread
            )
            yield from self._diagnostics.about(
                spans.filter("is_garbled"),
                "the stop of this event of thread {} has an impossible time; skipped",
                thread,
            )
            yield Frame("spans", spans.drop("line", "is_garbled"))

    def _note(self, lines: pl.Series) -> None:
        if lines.is_empty():
            return
        self._is_verbose = self._is_verbose or lines.str.contains(_VERBOSE_LINE).any()
        for tag, pattern in _TAGS.items():
            if len(found := lines.str.extract(pattern).drop_nulls()):
                self._tags[tag] = found[-1]
