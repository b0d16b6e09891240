"""The one place where the bytes of a user's file become text."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import cast

import webencodings

from warehouse.errors import InputError

# What stands in a text for each byte that its encoding does not have.
UNDECODABLE = "\ufffd"
ENCODING_REMEDY = (
    "Name the file's encoding, as in `benchhouse ingest --encoding cp1252`, or with a backend's `encoding` key."
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def decoded(blocks: Iterable[bytes], encoding: str | None = None, errors: str = "replace") -> Iterator[str]:
    """Decodes by the byte order mark if there is one, else in the named encoding, else as UTF-8."""
    name = encoding or "utf-8"
    fallback = webencodings.Encoding(name, codecs.lookup(name))
    return cast(Iterator[str], webencodings.iter_decode(blocks, fallback, errors)[0])


def whole_text(content: bytes, source: str) -> str:
    """Decodes a suite file or SQL, and refuses it if any byte is undecodable."""
    try:
        return "".join(decoded([content], errors="strict"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"this is not {error.encoding}", source=source, line=line, remedy="Save it as UTF-8."
        ) from None


def encoding_named(name: str) -> str:
    """Python's own name for a text encoding."""
    try:
        b"\n".decode(name, "replace")
    except (LookupError, ValueError):
        remedy = "Use one of Python's names, such as cp1252, cp437, gbk, shift_jis or utf-16-le."
        raise InputError(f"there is no encoding {name!r}", remedy=remedy) from None
    return codecs.lookup(name).name


def without_escapes(text: str) -> str:
    """The text without the codes that colour a terminal or move its cursor."""
    if "\x1b" not in text:
        return text
    from wcwidth import strip_sequences

    # By line, so that a code which was cut off cannot swallow the lines below it.
    return "\n".join(map(strip_sequences, text.split("\n")))


def storable(text: str) -> str:
    """The text without the lone surrogates that JSON escapes and odd file names bring, and Parquet refuses."""
    return text if text.isascii() else _SURROGATE.sub(UNDECODABLE, text)
