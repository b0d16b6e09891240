"""The part of a record before its numbers: device, op, tensors and kernel, in every generation's layout."""

from collections.abc import Callable
from enum import IntEnum

import polars as pl

MARK = "ggml-hex: "
# Beyond this, only those that are still in use are kept.
_MOST_SHAPES = 2000


class Kind(IntEnum):
    OP = 0
    # OPBATCH comes before its ops, and profile-batch after them.
    BATCH_START = 1
    BATCH_END = 2
    # trace-evt lines follow the whole batch, and trace-op lines their op.
    BATCH_EVENT = 3
    OP_EVENT = 4


_DEVICE = r"^(?<device>[^ ]+) +"
_OP = _DEVICE + r"profile-op +(?<op>[A-Za-z0-9_+-]+)"
_SIZES = r"(?:[0-9:!x >-]|NONE)+"
_TENSORS = rf"(?<dims>{_SIZES}?) +: +(?<dtypes>[A-Za-z][A-Za-z0-9_ >-]*?) +: +(?<strides>.*?)"
_STRICT_CELLS = rf"(?<dims>{_SIZES})\|(?<dtypes>[A-Za-z][^|]*)\|(?<strides>{_SIZES})"
_ANY_CELLS = r"(?<names>[^|]*)\|(?<dims>[^|]*)\|(?<dtypes>[^|]*)\|(?<strides>[^|]*)"
_FOUR_SIZES = r"[0-9]+:[0-9]+:[0-9]+:[0-9]+"

# Each layout's patterns, the strictest first. Names are free text, so the other fields decide where they end.
_OP_LAYOUTS = (
    ("bars", _OP + rf" *\|(?<names>.*)\|{_STRICT_CELLS}\|(?:(?<kernel>.*)\|)? *$"),
    ("bars", _OP + rf" *\|{_ANY_CELLS}\|(?:(?<kernel>[^|]*)\|)? *(?:op-)?$"),
    ("buffers", _OP + rf": +(?<names>.*?) +: +{_TENSORS}(?: +: +(?<buffers>.*?))? +: +op-$"),
    ("colons", _OP + rf": +(?<names>.*?) +: +{_TENSORS} +: +$"),
    ("batch", _DEVICE + r"(?<op>profile-batch) +(?<dims>n-ops [0-9]+) +batch-dur-$"),
    ("inline", _DEVICE + rf"(?<op>[A-Z0-9_+]+|matmul-id) +(?<names>.* {_FOUR_SIZES}) +: +op-$"),
)
_OP_FIELDS = ("device", "op", "names", "dims", "dtypes", "strides", "kernel", "buffers")

_EVENT = (
    _DEVICE + r"(?:trace-evt +(?<event>[^ ]+):|trace-op +[^ ]+:) +thread +(?<thread>[0-9]{1,4})"
    r"(?: +event +(?<op_event>[^ ]+))? +info +(?<info>[0-9]{1,9}) +(?<edge>start|stop) +$"
)


class KnownShapes:
    """Remembers the shapes of earlier chunks, most of which the next one repeats."""

    def __init__(self, parse: Callable[[pl.Series], pl.DataFrame]) -> None:
        self._parse = parse
        self._known: pl.DataFrame | None = None

    def joined(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows whose `shape` can be read, with its fields in its place."""
        shapes, known = rows["shape"], self._known
        places = _places(shapes, known)
        if known is None or places.has_nulls():
            new = shapes.filter(places.is_null()).unique()
            fields = self._parse(new.filter(~new.str.contains(MARK, literal=True)))
            if known is not None and len(known) > _MOST_SHAPES:
                known = known[places.drop_nulls().unique()]
            kept = [] if known is None else [known]
            self._known = known = pl.concat([*kept, fields], rechunk=True)
            places = _places(shapes, known)
            rows, places = rows.filter(places.is_not_null()), places.drop_nulls()
        return rows.drop("shape").hstack(known.drop("shape")[places])


def _places(shapes: pl.Series, known: pl.DataFrame | None) -> pl.Series:
    """The row of each shape among the known ones, or NULL. A cast finds them sooner than a join."""
    return shapes.cast(pl.Enum([] if known is None else known["shape"]), strict=False).to_physical().cast(pl.UInt32)


def op_shapes(shapes: pl.Series) -> pl.DataFrame:
    """The fields of those op and batch shapes that can be read."""
    unread = shapes.to_frame("shape")
    parts = [pl.DataFrame(schema=dict.fromkeys(("shape", *_OP_FIELDS, "layout"), pl.String))]
    for layout, pattern in _OP_LAYOUTS:
        if unread.is_empty():
            break
        fits = unread["shape"].str.contains(pattern)
        if fits.any():
            groups = pl.col("shape").str.extract_groups(pattern).struct.unnest()
            part = unread.filter(fits).with_columns(groups, layout=pl.lit(layout))
            parts.append(_from_inline(part) if layout == "inline" else part)
            unread = unread.filter(~fits)
    fields = pl.concat(parts, how="diagonal").lazy().with_columns(pl.col(_OP_FIELDS).str.strip_chars())

    op = pl.col("op")
    kind = pl.when(op == "OPBATCH").then(Kind.BATCH_START).when(op == "profile-batch").then(Kind.BATCH_END)
    is_op = kind.is_null()
    return (
        fields.with_columns(
            kind=kind.otherwise(Kind.OP).cast(pl.Int8),
            category=pl.when(is_op).then(pl.lit("op")).otherwise(pl.lit("batch")),
            announced_ops=pl.col("dims").str.extract("^n-ops ([0-9]+)$").cast(pl.Int64, strict=False),
            kernel=pl.col("kernel").replace("----", None),
            # A word followed by a number, as in "vtcm 4096", is a setting and not the name of a code path.
            code_path=pl.col("kernel").str.extract("^([A-Za-z][^ ]*)(?: +[^ 0-9]|$)"),
        )
        .with_columns(pl.col(*_OP_FIELDS, "layout", "category", "code_path").cast(pl.Categorical))
        .collect()
    )


def _from_inline(part: pl.DataFrame) -> pl.DataFrame:
    """Generation 1 writes each tensor as its name and four sizes. This gives the fields of later generations."""
    tensors = pl.col("names").str.replace(rf" \((.+ {_FOUR_SIZES})\) -> ", " x $1 -> ")
    return part.with_columns(
        op=pl.col("op").replace("matmul-id", "MUL_MAT_ID"),
        names=tensors.str.replace_all(rf" {_FOUR_SIZES}( x | -> |$)", "$1"),
        dims=tensors.str.replace_all(rf".*? ({_FOUR_SIZES})( x | -> |$)", "$1$2").str.replace_all(
            r"([0-9]+:[0-9]+):1:1( |$)", "$1$2"
        ),
    )


def event_shapes(shapes: pl.Series) -> pl.DataFrame:
    """The fields of those trace shapes that can be read."""
    fields = shapes.to_frame("shape").lazy().with_columns(pl.col("shape").str.extract_groups(_EVENT).struct.unnest())
    return (
        fields.select(
            "shape",
            pl.col("device").cast(pl.Categorical),
            pl.col("thread", "info").cast(pl.Int32),
            kind=pl.when(pl.col("event").is_null()).then(Kind.OP_EVENT).otherwise(Kind.BATCH_EVENT).cast(pl.Int8),
            event=pl.coalesce("event", "op_event").cast(pl.Categorical),
            is_start=pl.col("edge") == "start",
        )
        .drop_nulls("event")
        .collect()
    )
