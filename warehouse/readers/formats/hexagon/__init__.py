"""The profile log of llama.cpp's Hexagon backend (GGML_HEXAGON_PROFILE), read a chunk at a time.

A record is a shape, which repeats with every token, followed by numbers. `lines` cuts the two apart, `shapes`
parses each distinct shape once, `batches` groups records and unwraps their counters, and `spans` pairs trace events.
"""

from collections.abc import Iterator

from warehouse.readers.input.source import Source
from warehouse.readers.records import Reader, Record

_CUES = ("ggml-hex:", "profile-op ")


def read(source: Source) -> Iterator[Record]:
    # Listing the formats must not import Polars.
    from warehouse.readers.formats.hexagon.log import read_log

    return read_log(source)


READER = Reader("hexagon", lambda source: source.mentions(*_CUES), read, discreet=True, cues=_CUES)
