"""Times as people write them. The whole column decides whether 01/02/2026 is in January or February."""

import re
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from dateutil import parser

from warehouse.errors import InputError
from warehouse.readers.parsing.fields import Malformed, in_utc, moment

_YEAR_LAST = re.compile(r"(?:[A-Za-z]+,? )?(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)\b")
_COUNT = re.compile(r"(\d+)(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
# dateutil reads GMT+2 as POSIX does, two hours behind, which is not what anyone who writes it means.
_ZONE_BEFORE_OFFSET = re.compile(r"(?:UTC|GMT)(?=[-+]\d)")


class Dates:
    def __init__(self, source: str, texts: Iterable[str | None]) -> None:
        self._source = source
        self._known: dict[str, datetime] = {}
        dates = [found for text in texts if text and (found := _YEAR_LAST.match(text))]
        self._orders = {"day" for date in dates if int(date[1]) > 12} | {"month" for date in dates if int(date[3]) > 12}

    def time(self, text: str | None, line: int) -> datetime | None:
        if text is None:
            return None
        if text not in self._known:
            try:
                self._known[text] = _counted(text) or moment(text) or self._written(text, line)
            except (ValueError, OverflowError, OSError, ArithmeticError, parser.UnknownTimezoneWarning):
                raise Malformed(
                    f"the time {text!r:.60} is not a date such as 2026-03-01 or 2026-03-01T14:30:00+01:00"
                ) from None
        return self._known[text]

    def _written(self, text: str, line: int) -> datetime:
        day_first = False
        if date := _YEAR_LAST.match(text):
            first, second = int(date[1]), int(date[3])
            day_first = first > 12 or self._orders == {"day"} or (date[2] == "." and not self._orders)
            if first != second and max(first, second) <= 12 and not day_first and self._orders != {"month"}:
                raise InputError(
                    f"the date {text} may have the day or the month first, and the others do not tell",
                    source=self._source,
                    line=line,
                    remedy="Write the dates as YYYY-MM-DD.",
                )
        with warnings.catch_warnings():
            warnings.simplefilter("error", parser.UnknownTimezoneWarning)
            # A part that the text lacks shows as a difference between two defaults.
            one, other = (
                parser.parse(_ZONE_BEFORE_OFFSET.sub("", text), default=default, dayfirst=day_first)
                for default in (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))
            )
        if one != other:
            raise ValueError
        return in_utc(one)


def _counted(text: str) -> datetime | None:
    """Spreadsheet days, or Unix time in any unit: the number of digits tells which."""
    if not (count := _COUNT.fullmatch(text)) or len(count[1]) in (8, 14):
        return None
    amount, digits = float(text.replace(",", ".")), len(count[1])
    if digits == 5 and 30_000 < amount < 70_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(amount * 86_400))
    if digits in (10, 13, 16, 19):
        return datetime.fromtimestamp(amount / 10 ** (digits - 10), UTC)
    raise ValueError
