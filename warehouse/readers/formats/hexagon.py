"""The profile log of llama.cpp's Hexagon backend (GGML_HEXAGON_PROFILE)."""

import re
from collections.abc import Iterator

from warehouse.readers.records import Reader, Record
from warehouse.readers.source import Source

_SIGN = re.compile(r"ggml-hex:|\bprofile-op\s+[A-Z]")


def detect(source: Source) -> bool:
    return bool(_SIGN.search(source.head))


def read(source: Source) -> Iterator[Record]:
    from warehouse.readers.hexagon.log import read_log

    return read_log(source)


READER = Reader("hexagon", detect, read)
