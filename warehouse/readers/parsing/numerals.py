"""Numbers with the decimal marks and thousands separators of any locale."""

import re
import unicodedata

from warehouse.readers.parsing.fields import Malformed, number

_PLAIN = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_FRACTION = re.compile(r"[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})")
_SPACES = re.compile(r"[ '’]")
_SPACED = re.compile(r"[-+]?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?")
# By decimal mark. Groups of two are Indian.
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:\{group}\d{{2,3}})*\{group}\d{{3}})(?:\{mark}\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def _bare(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-").removeprefix("'")
    return _SPACES.sub("", text) if _SPACED.fullmatch(text) else text


def decimal_marks(text: str) -> list[str]:
    """The decimal marks with which the text is a number: both for 12 and for 1,234."""
    if _FRACTION.fullmatch(text):
        return ["."]
    bare = _bare(text)
    return [mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(bare)]


def with_point(text: str, mark: str) -> str:
    """A number that has this decimal mark, as Python reads it."""
    return _bare(text).replace("," if mark == "." else ".", "").replace(",", ".")


def written_number(value: object, field: str, mark: str | None = None) -> float:
    """Reads a number. `mark` settles 1,234 and 1.234; without it the first is refused and the second a fraction."""
    if isinstance(value, str) and mark != "," and _PLAIN.fullmatch(value):
        return float(value)
    if isinstance(value, str) and (marks := decimal_marks(value)):
        if mark is None and len(marks) == 2 and "," in value:
            raise Malformed(f"the comma in {field} may be a decimal mark or a thousands separator")
        value = with_point(value, mark if mark in marks else marks[0])
    return number(value, field)
