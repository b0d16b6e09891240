"""An input as readers see it: decompressed, decoded and cleaned."""

import io
import lzma
import re
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import Self

from warehouse.decoding import ENCODING_REMEDY, decoded, storable, without_escapes
from warehouse.errors import InputError
from warehouse.readers.input import limits
from warehouse.readers.input.cleaning import prefix_pattern, tidied, without_margin
from warehouse.readers.input.compression import decompressed
from warehouse.readers.input.notebook import shown_text, starts_notebook
from warehouse.readers.input.prefetch import prefetched
from warehouse.readers.input.searching import occurring

UNIT_REMEDY = "Name the unit, as in `benchhouse ingest --unit ms` or `--unit GB/s`, or with a backend's `unit` key."

BLOCK_BYTES = 4 << 20
HEAD_BYTES = 256 << 10
# Small enough to stay in the processor's cache from reading to searching.
SEARCH_BYTES = 1 << 20
# A large chunk is decoded in blocks of this size, for the same reason.
_DECODED_BYTES = 256 << 10
_LONGEST_PREFIX = 200
_MOST_PREFIXES = 50


class Source:
    """A file or folder. `name` is what messages call it; `on_progress` hears how far into the file reading is.

    `encoding` is the one that the user named. A byte order mark goes before it. `unit` is the user's too, and
    serves only a format that names none.
    """

    def __init__(
        self,
        path: Path,
        name: str | None = None,
        on_progress: Callable[[int], None] | None = None,
        encoding: str | None = None,
        unit: str | None = None,
    ) -> None:
        self.path = path
        self.encoding = encoding
        self.unit = unit
        self.name = storable(name or str(path))
        # The format that the user named for it, which `readers_for` notes.
        self.named_format: str | None = None
        # The number of a last line that lacks its line end, once `lines` has come to it.
        self.unfinished_line: int | None = None
        self.on_progress = on_progress
        self._pasted: bytes | None = None
        self._mentioned: dict[str, bool] = {}

    @classmethod
    def pasted(cls, text: str, name: str = "text") -> Self:
        """Text that never touches the disk."""
        source = cls(Path(name), name)
        source._pasted = storable(text).encode()
        return source

    @property
    def is_folder(self) -> bool:
        return self._pasted is None and self.path.is_dir()

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """The decompressed bytes. Every block but the last has exactly `size`."""
        try:
            with self.path.open("rb") if self._pasted is None else io.BufferedReader(io.BytesIO(self._pasted)) as file:
                on_disk = file.seek(0, io.SEEK_END)
                file.seek(0)
                if on_disk > limits.FILE_BYTES:
                    raise self._beyond(f"it is larger than {limits.readable(limits.FILE_BYTES)}", "Split it.")
                room = max(limits.EXPANDED_BYTES, on_disk * limits.EXPANSION_RATIO)
                stream = decompressed(file)
                while block := stream.read(size):
                    if (room := room - len(block)) < 0:
                        cause = f"it decompresses to more than {limits.EXPANSION_RATIO} times its size"
                        raise self._beyond(cause, "If it really holds results, decompress it first.")
                    if self.on_progress:
                        self.on_progress(file.tell())
                    yield block
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            if cause := getattr(error, "strerror", ""):
                raise InputError(f"cannot read it: {cause}", source=self.name, remedy="Check the path.") from error
            raise InputError(
                f"the compressed file is damaged or cut off: {error}",
                source=self.name,
                remedy="Fetch it again, or decompress what is left of it and pass that.",
            ) from error

    def text_blocks(self, size: int = BLOCK_BYTES) -> Iterator[str]:
        """The text as it is, cut anywhere. That of a notebook is what its cells show."""
        blocks = self._decoded(size)
        start = list(islice(blocks, 1))
        if start and starts_notebook(start[0]):
            text = self._notebook_text
            yield from (text[place : place + size] for place in range(0, len(text), size))
        else:
            yield from chain(start, blocks)

    @cached_property
    def _notebook_text(self) -> str:
        self.check_size()
        try:
            return shown_text("".join(self._decoded(BLOCK_BYTES)))
        except ValueError:
            remedy = "Save it again, or pass the text of a cell's output."
            raise InputError("this notebook is cut off or damaged", source=self.name, remedy=remedy) from None

    def _decoded(self, size: int) -> Iterator[str]:
        try:
            yield from decoded(self.blocks(size), self.encoding)
        except UnicodeError as error:
            raise InputError(f"it is not {self.encoding}: {error}", source=self.name, remedy=ENCODING_REMEDY) from None

    def chunks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """UTF-8 without colour codes, in pieces of about `size` that end at a line end; only the last may lack one."""
        for chunk in self._whole_lines(size):
            yield without_escapes(chunk.decode()).encode() if b"\x1b" in chunk else chunk

    def _whole_lines(self, size: int) -> Iterator[bytes]:
        waiting: list[bytes] = []
        waiting_bytes = length = 0
        has_line_feed = False
        for block in map(_utf8, self.text_blocks(min(size, _DECODED_BYTES))):
            end = block.rfind(b"\n") + 1
            if length + (block.find(b"\n") if end else len(block)) > limits.LINE_BYTES:
                raise self._beyond(
                    f"a line is longer than {limits.readable(limits.LINE_BYTES)}", "Break it into lines."
                )
            length = len(block) - end + (0 if end else length)
            has_line_feed = has_line_feed or bool(end)
            if end and waiting_bytes + len(block) >= size:
                yield b"".join([*waiting, memoryview(block)[:end]])
                waiting, waiting_bytes, block = [], 0, block[end:]
            waiting.append(block)
            waiting_bytes += len(block)
        rest = b"".join(waiting)
        if end := rest.rfind(b"\n") + 1:
            yield rest[:end]
        if rest := rest[end:]:
            # A file without any line feed ends its lines with carriage returns.
            yield rest if has_line_feed else rest.replace(b"\r", b"\n")

    def lines(self, near: Collection[str] = (), *, margins: bool = False) -> Iterator[tuple[int, str]]:
        """Numbered lines without line ends, colour and, unless `margins` is set, reply marks and CI timestamps.

        With `near`, lines more than a megabyte from any of these texts may be left out, which makes a long log quick.
        A lone carriage return ends a line too, so that progress text stands apart from what overwrote it.
        """
        for number, chunk in self._chunks_near(near):
            *ended, last = tidied(chunk.decode()).split("\n")
            whole_lines = [*ended, last] if last else ended
            if last and not last.endswith("\r"):
                self.unfinished_line = number + len(whole_lines) - 1
            for offset, whole in enumerate(whole_lines):
                for line in whole.rstrip("\r").split("\r"):
                    yield number + offset, line if margins else without_margin(line)

    def unprefixed_lines(self, near: Collection[str], line_start: re.Pattern[str]) -> Iterator[tuple[int, str]]:
        """`lines` without a prefix of any shape, such as `svc | `.

        The prefix is what stands before `line_start`, which the tool prints only at the start of a line.
        """
        starts = (line[: found.start()] for line in self.lines_with(near) if (found := line_start.search(line)))
        prefixes = Counter(prefix_pattern(text) for text in starts if text.strip() and len(text) < _LONGEST_PREFIX)
        commonest = sorted((pattern for pattern, _ in prefixes.most_common(_MOST_PREFIXES)), key=len, reverse=True)
        prefix = re.compile("|".join(commonest))
        for number, line in self.lines(near):
            yield number, line[found.end() :] if (found := prefix.match(line)) else line

    def lines_with(self, cues: Collection[str], *, margins: bool = False) -> Iterator[str]:
        """Only the lines that hold one of the texts, in no order. Quick at any size, so it suits `detect`."""
        for chunk in self.chunks(SEARCH_BYTES):
            for cue in map(str.encode, occurring(cues, chunk)):
                end = 0
                while (found := chunk.find(cue, end)) >= 0:
                    end = chunk.find(b"\n", found) + 1 or len(chunk)
                    whole = tidied(chunk[chunk.rfind(b"\n", 0, found) + 1 : end].decode())
                    for line in whole.rstrip("\r\n").split("\r"):
                        yield line if margins else without_margin(line)

    def _chunks_near(self, cues: Collection[str]) -> Iterator[tuple[int, bytes]]:
        """Each chunk with a cue and the chunks on either side, with the number of its first line."""
        number, follows_cue = 1, True
        passed_over: tuple[int, bytes] | None = None
        for chunk in self.chunks(SEARCH_BYTES):
            has_cue = not cues or bool(occurring(cues, chunk))
            if has_cue and passed_over:
                yield passed_over
            passed_over = None if has_cue or follows_cue else (number, chunk)
            if not passed_over:
                yield number, chunk
            follows_cue = has_cue
            number += chunk.count(b"\n")

    def mentions(self, *cues: str) -> bool:
        """Whether any of the texts occurs anywhere. Answers are remembered, so ask for many at once."""
        if wanted := {cue for cue in cues if cue not in self._mentioned}:
            found: set[str] = set()
            border = b""
            reach = max(len(cue.encode()) for cue in wanted)
            blocks = map(_utf8, self.text_blocks(SEARCH_BYTES))
            for block, inside in prefetched(lambda block: (block, occurring(wanted, block)), blocks):
                found.update(inside, occurring(wanted, border + block[:reach]))
                border = block[-reach:]
                if found == wanted:
                    break
            self._mentioned |= {cue: cue in found for cue in wanted}
        return any(self._mentioned[cue] for cue in cues)

    @cached_property
    def text(self) -> str:
        """All of `lines`."""
        self.check_size()
        return "\n".join(line for _, line in self.lines())

    @cached_property
    def head(self) -> str:
        """The start of the text, for detection. It may end in the middle of a line."""
        return tidied(without_escapes(next(self.text_blocks(HEAD_BYTES), "")))

    def check_size(self) -> None:
        """Refuses a source that is too large for a format that is held in memory."""
        if any(size > limits.TEXT_BYTES for size in accumulate(map(len, self.blocks()))):
            raise self.too_large()

    def too_large(self) -> InputError:
        return self._beyond(
            f"this format is read whole, and it holds over {limits.readable(limits.TEXT_BYTES)}", "Split it."
        )

    def _beyond(self, cause: str, remedy: str) -> InputError:
        return InputError(f"{cause}, which is the limit", source=self.name, remedy=remedy)


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")
