"""The profile log of llama.cpp's Hexagon backend (GGML_HEXAGON_PROFILE)."""

from collections.abc import Iterator

from warehouse.readers.records import Reader, Record
from warehouse.readers.source import Source

_CUES = ("ggml-hex:", "profile-op ")


def read(source: Source) -> Iterator[Record]:
    from warehouse.readers.hexagon.log import read_log

    return read_log(source)


READER = Reader("hexagon", lambda source: source.mentions(*_CUES), read, discreet=True, cues=_CUES)
