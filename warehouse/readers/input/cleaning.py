"""Takes off what terminals, CI systems, browsers and replies put on a tool's output."""

import re

# What `gh`, `cat -v`, browsers and the Windows console show for the escape character.
_SHOWN_ESCAPE = ("^[[", "␛[", "\ufffd[", "←[")
_SHOWN_COLOUR = re.compile(f"(?:{'|'.join(map(re.escape, _SHOWN_ESCAPE))})[0-9;]*[mK]")
# Browsers add the spaces. A log that was truncated, or had another file appended, has the first two.
_INVISIBLE = {"\0": "", "\ufeff": "", "\u200b": "", "\u00a0": " ", "\u202f": " "}

_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
_MOMENT = rf"\d{{4}}-\d\d-\d\d[T ]{_CLOCK}(?:Z|[+-]\d\d:?\d\d)?"
_QUOTING = r"(?: {0,3}>+(?: |$|(?=[|\[\]{}\"])))*"
_TIMESTAMP = "|".join(
    [
        rf"(?:[^\t]{{1,200}}\t[^\t]{{1,200}}\t)?{_MOMENT}(?: \d\d[OE][ +]| |$)",  # GitHub, its `gh` tool, GitLab
        rf"\[(?:{_MOMENT}|{_CLOCK})\](?: |$)",
        rf"{_CLOCK}(?: {{1,2}}|$)",  # Jenkins
        r"#\d+ \d+\.\d+(?: |$)",  # docker build
    ]
)
_MARGIN = re.compile(rf"{_QUOTING}(?:{_TIMESTAMP})?")
_FENCE = re.compile(r"\s*(?:```+|~~~+)[\w+-]*\s*$")


def tidied(text: str) -> str:
    """The text without colour codes that were made visible, and without invisible characters."""
    if any(stand_in in text for stand_in in _SHOWN_ESCAPE):
        text = _SHOWN_COLOUR.sub("", text)
    for invisible, plain in _INVISIBLE.items():
        text = text.replace(invisible, plain)
    return text


def prefix_pattern(prefix: str) -> str:
    """A log's prefix on any of its lines, where a time or a count in it has moved on."""
    return re.sub(r"\d+", r"\\d+", re.escape(prefix.rstrip())) + "(?: |$)"


def without_margin(line: str) -> str:
    """The line without reply marks and CI timestamps. A code fence becomes an empty line."""
    line = _MARGIN.sub("", line, count=1)
    return "" if _FENCE.match(line) else line
