"""Whether a file ends inside its last cell. Many programs leave the last line end out, so that alone says nothing."""

import re
import statistics
from collections.abc import Sequence

from warehouse.readers.formats.table.rows import TableRow

_TIME_PREFIXES = ("m", "u", "µ", "μ", "n", "p")
_ENDING = re.compile(r"(?:[.,]\d*)?(?:[eE][-+]?\d*)?$")
_SHAPE = str.maketrans("123456789-", "000000000+")
_SHOWS_A_FORMAT = 3


def looks_cut(column: str, rows: Sequence[TableRow]) -> bool:
    *above, last = (row.text(column) or "" for row in rows)
    if column == "value":
        return _is_cut_number(last, above, _samples_above(rows))
    is_prefix = (column == "unit" and last in _TIME_PREFIXES) or any(cell.startswith(last) for cell in above)
    return is_prefix and last not in above


def _samples_above(rows: Sequence[TableRow]) -> list[str]:
    """The values of the rows that differ from the last in nothing else."""
    setup = {**rows[-1].cells, "value": None}
    return [row.text("value") or "" for row in rows[:-1] if {**row.cells, "value": None} == setup]


def _is_cut_number(last: str, above: Sequence[str], samples: Sequence[str]) -> bool:
    """Values that all end alike were written with one format, which settles it. Otherwise only the length tells."""
    if last.endswith((".", ",")) and not any(cell.endswith(last[-1]) for cell in above):
        return True
    endings = {_ending(cell) for cell in above}
    if len(above) >= _SHOWS_A_FORMAT and len(endings) == 1 and (usual := endings.pop()):
        return usual != _ending(last) and usual.startswith(_ending(last))
    return bool(above) and len(last) < statistics.median_high(map(len, samples or above))


def _ending(number: str) -> str:
    """The shape of the decimals and the exponent: `.00e+00` for 1.52e-05."""
    found = _ENDING.search(number[-40:])
    return found[0].translate(_SHAPE) if found else ""
