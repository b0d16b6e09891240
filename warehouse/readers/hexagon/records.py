"""Finds the records in a chunk of log text, and reads their numbers."""

from dataclasses import dataclass

import polars as pl

from warehouse.readers.hexagon.shapes import Kind, event_shapes, op_shapes

MARK = "ggml-hex: "
_KEYWORD = "(?:profile-op|profile-batch|trace-evt|trace-op)"
_LOOKS_LIKE_A_RECORD = rf"\b{_KEYWORD}\b|op-usec"

_TIMING = (
    r"^ *(?<usec>[0-9]{1,15})(?: +(?:op-)?cycles +(?<cycles>[0-9]{1,18})(?: +start +(?<start>[0-9]{1,18}))?"
    r"(?: +mhz +[0-9.]+)?(?: +pmu +\[(?<pmu>[0-9, ]+)\])?)?(?: +(?<details>.+))?$"
)
_PLAIN_TIMING = r"^[0-9]{1,15} cycles [0-9]{1,18} start [0-9]{1,18} mhz [0-9.]+(?: pmu \[[0-9,]+\])?$"

# No Hexagon clock is below this, and a count that has lost a digit implies less than 300 MHz.
_LEAST_MHZ = 300

_text, _timing = pl.col("text"), pl.col("timing")


@dataclass(frozen=True)
class Records:
    """Each frame is in log order, which `place` gives. `line` counts from 1 within the chunk."""

    ops: pl.DataFrame
    events: pl.DataFrame
    unread: pl.DataFrame
    other_lines: pl.Series
    line_count: int


def find_records(chunk: bytes) -> Records:
    lines = pl.read_lines(chunk, name="text", row_index_name="line", row_index_offset=1)
    # Only the end of the file can lack a line end.
    whole_lines = len(lines) - (not chunk.endswith(b"\n"))
    lines = lines.with_columns(place=pl.col("line").cast(pl.Int64) * 1024, is_ended=pl.col("line") <= whole_lines)
    ops, events, rest = _parse(lines, careful=False)

    is_odd = rest["text"].str.contains(_LOOKS_LIKE_A_RECORD)
    unread = rest.filter(is_odd)
    if len(unread):
        odd_ops, odd_events, unread = _parse(_tidied(unread), careful=True)
        ops, events = _merged(ops, odd_ops), _merged(events, odd_events)
        unread = unread.filter(_text.str.contains(_LOOKS_LIKE_A_RECORD))
    return Records(ops, events, unread, rest["text"].filter(~is_odd), len(lines))


def _merged(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    return first.merge_sorted(second, "place")


def _tidied(lines: pl.DataFrame) -> pl.DataFrame:
    """Undoes what terminals, editors and other writers did to records, and puts each in a row of its own."""
    text = (
        _text.str.replace_all(r"\x1b\[[0-9;?]*[A-Za-z]", "")
        .str.replace_all(r"[\s\x00]+", " ")
        .str.replace_all(rf"(?:{MARK})?([^ ]+ {_KEYWORD} )", MARK + "$1")
        .str.replace(rf"^(?:> )*({_KEYWORD} )", MARK + "HTP0 $1")
        .str.replace(f"{MARK}{MARK}", f"{MARK}HTP0 ", literal=True)
    )
    piece = pl.int_range(pl.len()).over("line")
    pieces = lines.with_columns(text.str.split(MARK).list.slice(1)).explode("text")
    return pieces.with_columns(
        # A record that another one follows may end in that one's log level.
        text=MARK + _text.str.replace(r" (?:[0-9]+(?:\.[0-9]+){3} )?[DIWE] $", "").str.strip_chars_end(),
        place=pl.col("place") + piece.clip(upper_bound=1023),
        is_ended=pl.col("is_ended") & pl.col("line").is_last_distinct(),
    )


def _parse(lines: pl.DataFrame, *, careful: bool) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Ops and batches, trace events, and the lines that are neither."""
    body = lines["text"].str.splitn(MARK, 2).struct.unnest()
    is_alone = ~body["field_1"].str.contains(MARK, literal=True) & ~body["field_0"].str.contains(_KEYWORD)
    marked = lines.with_columns(text=body["field_1"]).filter(is_alone)
    is_op = marked["text"].str.contains("usec ", literal=True)
    ops, events = _ops(marked.filter(is_op), careful), _events(marked.filter(~is_op))
    if len(ops) + len(events) == len(lines):
        return ops, events, lines.clear()
    return (
        ops,
        events,
        lines.join(pl.concat([ops[["place"]], events[["place"]]]), "place", "anti", maintain_order="left"),
    )


def _with_shapes(rows: pl.DataFrame, shapes: pl.DataFrame) -> pl.DataFrame:
    return rows.join(shapes, "shape", maintain_order="left").drop("shape")


def _ops(lines: pl.DataFrame, careful: bool) -> pl.DataFrame:
    halves = lines["text"].str.splitn("usec ", 2).struct.rename_fields(["shape", "timing"]).struct.unnest()
    rows = lines.drop("text").hstack(halves)
    is_plain = rows["timing"].str.contains(_PLAIN_TIMING)
    plain, others = _plain_numbers(rows.filter(is_plain)), rows.filter(~is_plain)
    timed = _merged(plain, _any_numbers(others, careful)) if len(others) else plain
    ops = _with_shapes(timed, op_shapes(timed["shape"].unique()))
    is_whole = (pl.col("kind") == Kind.BATCH_END) | pl.col("cycles").is_not_null()
    # A bar layout always goes on after `cycles`.
    is_cut = ~pl.col("is_ended") & (pl.col("layout") == "bars") & pl.col("start").is_null()
    return ops.filter(is_whole & ~is_cut).drop("is_ended")


def _counters(text: pl.Expr) -> pl.Expr:
    return text.str.split(",").cast(pl.List(pl.Int64), strict=False)


def _plain_numbers(rows: pl.DataFrame) -> pl.DataFrame:
    """The usual timings, whose words are in known places. Splitting is quicker than a pattern with groups."""
    words = rows["timing"].str.split_exact(" ", 8).struct.unnest()
    numbers = words.select(
        pl.nth(0).cast(pl.Int64).alias("usec"),
        pl.nth(2).cast(pl.Int64).alias("cycles"),
        pl.nth(4).cast(pl.Int64).alias("start"),
        pmu=_counters(pl.nth(8).str.strip_chars("[]")),
        details=pl.lit(None, pl.String),
    )
    return rows.drop("timing").hstack(numbers)


def _any_numbers(rows: pl.DataFrame, careful: bool) -> pl.DataFrame:
    numbers = rows.with_columns(_timing.str.extract_groups(_TIMING).struct.unnest()).with_columns(
        pl.col("usec", "cycles", "start").cast(pl.Int64), pmu=_counters(pl.col("pmu").str.replace_all(" ", ""))
    )
    # A known field among the details is one that was cut or garbled.
    is_garbled = pl.col("details").str.contains(r"\b(?:cycles|start|pmu)\b").fill_null(False)
    ends_in_cycles = _timing.str.contains("cycles [0-9]+$")
    is_cut = ~pl.col("is_ended") & (
        _timing.str.contains("start [0-9]+$") | (ends_in_cycles & (pl.col("cycles") < _LEAST_MHZ * pl.col("usec")))
    )
    is_clean = pl.lit(careful) | ~_timing.str.contains(r"[\x00-\x1f]| $")
    return numbers.filter(pl.col("usec").is_not_null(), ~is_garbled, ~is_cut, is_clean).drop("timing")


def _events(lines: pl.DataFrame) -> pl.DataFrame:
    shape = lines["text"].str.strip_chars_end("0123456789")
    rows = lines.with_columns(shape=shape).with_columns(digits=_text.str.strip_prefix(pl.col("shape")))
    rows = _with_shapes(rows.drop("text"), event_shapes(shape.unique()))
    length = pl.col("digits").str.len_bytes()
    return (
        rows.filter(length.is_between(1, 10), pl.col("is_ended") | (length == 10))
        .with_columns(start=pl.col("digits").cast(pl.Int64))
        .drop("digits", "is_ended")
    )
