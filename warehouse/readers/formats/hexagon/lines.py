"""Finds the records in a chunk of log text, and reads their numbers."""

from dataclasses import dataclass

import polars as pl

from warehouse.readers.formats.hexagon.shapes import MARK, Kind, KnownShapes, event_shapes, op_shapes

_KEYWORD = "(?:profile-op|profile-batch|trace-evt|trace-op)"
_LOOKS_LIKE_A_RECORD = rf"\b{_KEYWORD}\b|op-usec|usec [0-9]+ cycles [0-9]|\bHTP[^ ]* (?:prof|trac)[a-z-]*\s*$"

_TIMING = (
    r"^ *(?<usec>[0-9]{1,15})(?: +(?:op-)?cycles +(?<cycles>[0-9]{1,18})(?: +start +(?<start>[0-9]{1,18}))?"
    r"(?: +mhz +[0-9.]+)?(?: +pmu +\[(?<pmu>[0-9, ]+)\])?)?(?: +(?<details>.+))?$"
)
_USEC = "usec "
_LARGEST = 10**18
_COUNTER_DIGITS = 10
# Several records can share a line.
_PLACES_A_LINE = 2**20

# No Hexagon clock is below this, and a count that has lost a digit implies less than 300 MHz.
HAS_FEW_CYCLES = pl.col("cycles") < 300 * pl.col("usec")

_line, _text, _timing = pl.col("line"), pl.col("text"), pl.col("timing")
_body_at, _usec_at = pl.col("body_at"), pl.col("usec_at")


@dataclass(frozen=True)
class Records:
    """Each frame is in log order, which `place` gives. `line` counts from 1 within the chunk.

    A frame without rows may lack all other columns.
    """

    ops: pl.DataFrame
    events: pl.DataFrame
    unread: pl.DataFrame
    other_lines: pl.Series
    line_count: int


class RecordFinder:
    """Finds the records in a chunk. It is safe to call from several threads."""

    def __init__(self) -> None:
        self._op_shapes = KnownShapes(op_shapes)
        self._event_shapes = KnownShapes(event_shapes)

    def __call__(self, chunk: bytes) -> Records:
        lines = pl.read_lines(chunk, name="text", row_index_name="line", row_index_offset=1).rechunk()
        # Only the end of the file can lack a line end.
        whole_lines = len(lines) - (not chunk.endswith(b"\n"))
        lines = lines.with_columns(place=_line.cast(pl.Int64) * _PLACES_A_LINE, is_ended=_line <= whole_lines)
        ops, events, rest = self._parse(lines, is_tidy=False)

        is_odd = rest["text"].str.contains(_LOOKS_LIKE_A_RECORD)
        unread = rest.filter(is_odd)
        if len(unread):
            odd_ops, odd_events, unread = self._parse(_tidied(unread), is_tidy=True)
            ops, events = _merged(ops, odd_ops), _merged(events, odd_events)
        return Records(ops, events, unread, rest["text"].filter(~is_odd), len(lines))

    def _parse(self, lines: pl.DataFrame, *, is_tidy: bool) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
        """Ops and batches, trace events, and the lines that are neither."""
        marked = lines.with_columns(
            body_at=_text.str.find(MARK, literal=True).cast(pl.Int64) + len(MARK),
            usec_at=_text.str.find(_USEC, literal=True).cast(pl.Int64),
        )
        ops = self._ops(marked.filter(_usec_at >= _body_at), is_tidy)
        events = self._events(marked.filter(_usec_at.is_null() & _body_at.is_not_null()))
        if len(ops) + len(events) == len(lines):
            return ops, events, lines.clear()
        read = pl.concat([ops[["place"]], events[["place"]]])
        return ops, events, lines.join(read, "place", "anti", maintain_order="left")

    def _ops(self, lines: pl.DataFrame, is_tidy: bool) -> pl.DataFrame:
        if lines.is_empty():
            return lines.select("line", "place")
        rows = lines.select(
            "line",
            "place",
            "is_ended",
            shape=_text.str.slice(_body_at, _usec_at - _body_at),
            timing=_text.str.slice(_usec_at + len(_USEC)),
        )
        timed = _plain_numbers(rows)
        if len(timed) < len(rows):
            others = rows.join(timed[["place"]], "place", "anti", maintain_order="left")
            timed = _merged(timed, _any_numbers(others, is_tidy))
        is_whole = (pl.col("kind") == Kind.BATCH_END) | pl.col("cycles").is_not_null()
        # A bar layout always goes on after `cycles`.
        is_cut = ~pl.col("is_ended") & (pl.col("layout") == "bars") & pl.col("start").is_null()
        return self._op_shapes.joined(timed).filter(is_whole & ~is_cut).drop("is_ended")

    def _events(self, lines: pl.DataFrame) -> pl.DataFrame:
        if lines.is_empty():
            return lines.select("line", "place")
        digits = pl.col("digits")
        number_at = _text.str.len_chars() - digits
        rows = (
            lines.with_columns(digits=(_text.str.len_bytes() - _text.str.find("[0-9]+$")).cast(pl.Int64))
            # Without a line end, only a number of full length is known to be whole.
            .filter(digits <= _COUNTER_DIGITS, pl.col("is_ended") | (digits == _COUNTER_DIGITS))
            .select(
                "line",
                "place",
                shape=_text.str.slice(_body_at, number_at - _body_at),
                start=_text.str.slice(number_at).cast(pl.Int64),
            )
        )
        return self._event_shapes.joined(rows)


def _merged(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([first, second], how="diagonal").sort("place")


def _tidied(lines: pl.DataFrame) -> pl.DataFrame:
    """Undoes what terminals, editors and other writers did to records, and puts each in a row of its own."""
    text = (
        _text.str.replace_all(r"[\s\x00]+", " ")
        .str.replace_all(rf"(?:{MARK})?([^ ]+ {_KEYWORD} )", MARK + "$1")
        .str.replace(rf"^(?:> )*({_KEYWORD} )", MARK + "HTP0 $1")
        .str.replace(f"{MARK}{MARK}", f"{MARK}HTP0 ", literal=True)
    )
    piece = pl.int_range(pl.len()).over("line")
    pieces = lines.with_columns(text.str.split(MARK)).explode("text")
    pieces = pieces.with_columns(is_ended=pl.col("is_ended") & _line.is_last_distinct())
    return pieces.filter(_text.str.contains(_LOOKS_LIKE_A_RECORD)).with_columns(
        # A record that another one follows may end in that one's log level.
        text=MARK + _text.str.replace(r" (?:[0-9]+(?:\.[0-9]+){3} )?[DIWE] $", "").str.strip_chars_end(),
        place=pl.col("place") + piece.clip(upper_bound=_PLACES_A_LINE - 1),
    )


def _counters(text: pl.Expr) -> pl.Expr:
    return text.str.split(",").cast(pl.List(pl.Int64), strict=False)


def _plain_numbers(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows that say "N cycles N start N mhz N", perhaps with counters. Splitting is quicker than a pattern."""
    names = ["usec", "word1", "cycles", "word2", "start", "word3", "rest"]
    rest = pl.col("rest")
    words = rows.with_columns(_timing.str.splitn(" ", len(names)).struct.rename_fields(names).struct.unnest())
    words = words.with_columns(pl.col("usec", "cycles", "start").cast(pl.Int64, strict=False))
    if words["rest"].str.ends_with("]").any():
        ends_well = rest.str.contains(r"^[0-9.]+ pmu \[[0-9]{1,18}(?:,[0-9]{1,18})*\]$")
        pmu = _counters(rest.str.strip_suffix("]").str.splitn("[", 2).struct[1])
    else:
        ends_well = rest.cast(pl.Float32, strict=False).is_not_null()
        pmu = pl.lit(None, pl.List(pl.Int64))
    return words.filter(
        (pl.col("word1") == "cycles") & (pl.col("word2") == "start") & (pl.col("word3") == "mhz") & ends_well,
        pl.all_horizontal(pl.col("usec", "cycles", "start").is_between(0, _LARGEST)),
    ).select("line", "place", "is_ended", "shape", "usec", "cycles", "start", pmu=pmu, is_long=True)


def _any_numbers(rows: pl.DataFrame, is_tidy: bool) -> pl.DataFrame:
    numbers = rows.with_columns(_timing.str.extract_groups(_TIMING).struct.unnest()).with_columns(
        pl.col("usec", "cycles", "start").cast(pl.Int64),
        is_long=_timing.str.contains(" (?:mhz|pmu|op-pkts|htp-ops-usec) "),
        pmu=_counters(pl.col("pmu").str.replace_all(" ", "")),
    )
    # A known field among the details is one that was cut or garbled.
    is_garbled = pl.col("details").str.contains(r"\b(?:cycles|start|pmu)\b").fill_null(False)
    ends_in_cycles = _timing.str.contains("cycles [0-9]+$")
    is_cut = ~pl.col("is_ended") & (_timing.str.contains("start [0-9]+$") | (ends_in_cycles & HAS_FEW_CYCLES))
    is_clean = pl.lit(is_tidy) | ~_timing.str.contains(rf"[\x00-\x1f]| $|{MARK}")
    return numbers.filter(pl.col("usec").is_not_null(), ~is_garbled, ~is_cut, is_clean).drop("timing")
