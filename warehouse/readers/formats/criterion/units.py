"""The unit of a benchmark's folder.

Its JSON holds bare numbers, which are nanoseconds unless the measurement is a custom one. Only raw.csv (the feature
`csv_output`) and the HTML report name the unit. Either may scale the numbers, or be left over from an earlier run.
"""

import html
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from warehouse.errors import InputError
from warehouse.readers.formats.criterion.metrics import measured
from warehouse.readers.input.source import Source

_AMOUNT = r"(?P<amount>\d{1,30}(?:\.(?P<decimals>\d{1,30}))?)"
_FIRST_SAMPLE = re.compile(rf'\A.*,unit,iteration_count\n.*,{_AMOUNT},(?P<unit>[^,"\n]+),\d+$', re.MULTILINE)
_MEAN = re.compile(rf"<td>Mean</td>\s*<td[^<]*</td>\s*<td>\s*{_AMOUNT} *(?P<unit>[^<\s][^<]*)</td>")
_SCALES = (*(10.0**power for power in range(-12, 13)), *(1024.0**power for power in range(1, 5)))


@dataclass(frozen=True)
class Unit:
    """The JSON's numbers are `scale` times those in `spelt`. Without a scale, `file` is from another run."""

    spelt: str
    scale: float | None
    file: Path


def custom_unit(folder: Path, root: Path, mean: float | None, first_sample: float | None) -> Unit | None:
    """The benchmark's unit, or None where nothing says that it is other than nanoseconds."""
    left_over = None
    for unit in _named_units(folder, root, mean, first_sample):
        _, stored, divisor = measured(unit.spelt)
        if unit.scale:
            return None if stored == "s" and math.isclose(unit.scale * divisor, 1e9) else unit
        if stored != "s":
            left_over = unit
    return left_over


def _named_units(folder: Path, root: Path, mean: float | None, first_sample: float | None) -> Iterator[Unit]:
    """raw.csv comes first, since its unit does not change with the size of the numbers."""
    report = folder.parent / "report" / "index.html"
    for file, pattern, number in ((folder / "raw.csv", _FIRST_SAMPLE, first_sample), (report, _MEAN, mean)):
        if number and file.is_relative_to(root) and (found := pattern.search(_text_of(file))):
            amount, rounding = float(found["amount"]), 0.5 / 10 ** len(found["decimals"] or "")
            # A figure of under three digits could fit some scale by chance.
            scales = _SCALES if amount >= 200 * rounding else (1.0,)
            fits = (scale for scale in scales if math.isclose(number / scale, amount, abs_tol=rounding))
            yield Unit(html.unescape(found["unit"]).strip(), next(fits, None), file)


def _text_of(file: Path) -> str:
    try:
        return Source(file).text
    except InputError:
        return ""
