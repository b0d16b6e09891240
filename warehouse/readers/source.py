"""An input as readers see it: decompressed, decoded and cleaned."""

import codecs
import gzip
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from warehouse.errors import InputError

BLOCK_BYTES = 4 << 20
HEAD_BYTES = 256 << 10

_ANSI = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Source:
    """A file or folder. `name` is what messages call it; `on_progress` hears how far into the file reading is."""

    def __init__(self, path: Path, name: str | None = None, on_progress: Callable[[int], None] | None = None) -> None:
        self.path = path
        self.name = name or str(path)
        self._on_progress = on_progress

    @property
    def is_folder(self) -> bool:
        return self.path.is_dir()

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """The decompressed bytes."""
        try:
            with self.path.open("rb") as file:
                stream = cast(IO[bytes], gzip.GzipFile(fileobj=file)) if file.peek(2)[:2] == b"\x1f\x8b" else file
                while block := stream.read(size):
                    if self._on_progress:
                        self._on_progress(file.tell())
                    yield block
        except (OSError, EOFError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            raise InputError(f"cannot read it: {cause}", source=self.name, remedy="Check the path.") from error

    def chunks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """Valid UTF-8 in pieces of about `size` that end at a line end; only the last may lack one."""
        decoder: codecs.IncrementalDecoder | None = None
        rest = b""
        for block in self.blocks(size):
            if decoder is None:
                wide = block[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
                decoder = codecs.getincrementaldecoder("utf-16" if wide else "utf-8-sig")("replace")
            whole, newline, rest = (rest + decoder.decode(block).encode()).rpartition(b"\n")
            if newline:
                yield whole + newline
        if rest:
            yield rest

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines without line ends, colour or overwritten progress text."""
        number = 0
        for chunk in self.chunks():
            for line in chunk.decode().removesuffix("\n").split("\n"):
                number += 1
                yield number, _ANSI.sub("", line.rstrip("\r").rpartition("\r")[2])

    @cached_property
    def text(self) -> str:
        return "\n".join(line for _, line in self.lines())

    @cached_property
    def head(self) -> str:
        """The start of the text, for detection."""
        return next(self.chunks(HEAD_BYTES), b"").decode()
