"""Sampled call stacks as ops, under names that stay the same from build to build."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from pycxxfilt import demangle

from warehouse.readers.records import Frame

UNKNOWN = "[unknown]"

_MANGLED = re.compile(r"_?(_[ZR][\w.$]+)")
_OFFSET = re.compile(r"(?:\+0x[0-9a-f]+|@@?GLIBC[\w.]+|_\[[kwij]\])+$")
# What a compiler adds to a copy of a function, and Rust's hashes of a symbol and of a crate.
_PER_BUILD = re.compile(
    r"(?: \[clone [^\]]*\]| \(\.[\w.]+\)|\.(?:llvm|constprop|isra|part|cold|lto_priv|__uniq|specialized)(?:\.\d+)*)+$"
    r"|::h[0-9a-f]{16}\b|(?<=\w)\[[0-9a-f]{1,16}\](?=::)"
)
_LINE_NUMBER = re.compile(r":\d+(?=\)$)")
_RUST_ESCAPE = re.compile(r"(?:(?<![^:])_(?=\$))?\$(?:u([0-9a-f]{2})|(SP|BP|RF|LT|GT|LP|RP|C))\$")
_RUST_SIGNS = {"SP": "@", "BP": "*", "RF": "&", "LT": "<", "GT": ">", "LP": "(", "RP": ")", "C": ","}
# Cargo names a program NAME-HASH, and Linux cuts a process's name after 15 bytes.
_CARGO_HASH = re.compile(r"-[0-9a-f]{16}(?=$|\.so|\])|(?=.{0,14}$)-[0-9a-f]*(?<=^.{15})$")


@lru_cache(maxsize=100_000)
def function_name(symbol: str) -> str:
    name = _OFFSET.sub("", symbol.strip())
    if mangled := _MANGLED.fullmatch(name):
        name = _demangled(_PER_BUILD.sub("", mangled[1]))
    if "$" in name or ".." in name:
        unescaped = _RUST_ESCAPE.sub(lambda sign: chr(int(sign[1], 16)) if sign[1] else _RUST_SIGNS[sign[2]], name)
        name = unescaped.replace("..", "::") if unescaped != name else name
    # A semicolon, as in Rust's [u8; 32], would end the frame.
    return _LINE_NUMBER.sub("", _PER_BUILD.sub("", name)).replace(";", ",") or UNKNOWN


def _demangled(symbol: str) -> str:
    try:
        return demangle(symbol) or symbol
    except ValueError:
        return symbol


def program_name(name: str) -> str:
    return _CARGO_HASH.sub("", name).replace(";", ",")


class Stacks:
    """Adds up samples by their stack, which is outermost first."""

    def __init__(self) -> None:
        self._samples: Counter[str] = Counter()
        self._periods: Counter[str] = Counter()

    def add(self, frames: Sequence[str], samples: int = 1, period: int = 0) -> None:
        stack = ";".join(frames)
        self._samples[stack] += samples
        self._periods[stack] += period

    def frames(self, *, is_timed: bool = False) -> Iterator[Frame]:
        """The periods are nanoseconds if it `is_timed`, and else counts of an event."""
        # Listing the formats must not import Polars.
        import polars as pl

        if not self._samples:
            return
        stacks = pl.DataFrame(
            {
                "stack": list(self._samples),
                "calls": list(self._samples.values()),
                "period": list(self._periods.values()),
            }
        )
        period = pl.when((pl.col("period") > 0).all()).then("period")
        rows = stacks.select(
            "stack",
            "calls",
            op=pl.col("stack").str.split(";").list.last(),
            device=pl.lit("cpu"),
            category=pl.lit("function"),
            usec=period / 1000 if is_timed else pl.lit(None, pl.Float64),
            cycles=pl.lit(None, pl.Int64) if is_timed else period,
        )
        yield Frame("ops", rows)
