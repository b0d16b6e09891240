"""From the bytes on disk to UTF-8: compression and character encodings."""

import bz2
import codecs
import gzip
import io
import lzma
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any, cast

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LAST_CHARACTER = re.compile(rb"[\xc0-\xff][\x80-\xbf]{0,2}\Z")
_SURROGATE = re.compile("[\ud800-\udfff]")


def decompressed(file: "io.BufferedReader[Any]") -> IO[bytes]:
    """Each of these streams raises if the file ends early."""
    magic = file.peek(10)[:10]
    if magic.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.GzipFile(fileobj=file))
    # pzstd starts with a skippable frame.
    if magic.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
        import pyarrow

        return cast(IO[bytes], pyarrow.CompressedInputStream(file, "zstd"))
    if magic.startswith(b"\xfd7zXZ\0"):
        return lzma.LZMAFile(file)
    if magic.startswith(b"BZh") and magic[4:] == b"1AY&SY":
        return bz2.BZ2File(file)
    return file


def _wide_encoding(start: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if start.startswith(mark):
            return encoding
    # Without a mark, mostly-ASCII UTF-16 shows as a zero in every other byte.
    pairs = len(start) // 2
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > pairs * 0.7 and min(even, odd) < pairs * 0.1:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def utf8_blocks(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Valid UTF-8 without a byte order mark. ASCII passes through uncopied."""
    first = b""
    while len(first) < 64 and (block := next(blocks, b"")):
        first += block
    if encoding := _wide_encoding(first[:1024]):
        for text in codecs.iterdecode(chain([first], blocks), encoding, "replace"):
            yield text.encode()
        return
    held = b""
    for block in chain([first.removeprefix(codecs.BOM_UTF8)], blocks):
        block, held = held + block, b""
        if not block.isascii():
            # The last character may go on in the next block.
            if unfinished := _LAST_CHARACTER.search(block[-3:]):
                held = unfinished[0]
                block = block.removesuffix(held)
            block = _mended(block)
        yield block
    yield _mended(held)


def _mended(block: bytes) -> bytes:
    """Lines that are not UTF-8 are taken for Windows-1252."""
    try:
        block.decode()
    except UnicodeDecodeError:
        lines = block.splitlines(keepends=True)
        if len(lines) == 1:
            return block.decode("cp1252", "replace").encode()
        return b"".join(line if line.isascii() else _mended(line) for line in lines)
    return block


def storable(text: str) -> str:
    """Without the lone surrogates that JSON escapes and undecodable file names bring, and Parquet refuses."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
