"""The table that a Google Benchmark program prints by default. It has three digits; the JSON has all."""

import re
from collections.abc import Iterator
from typing import Any

from warehouse.readers.formats.google_benchmark.entries import Entry, cases_of
from warehouse.readers.input.source import Source
from warehouse.readers.records import Diagnostic, Record

# With their leading space, or "runs   " in every llama.cpp log would cost a second pass over it.
CUES = (" Iterations", " ns   ", " us   ", " ms   ", " s   ")

# The first versions name the unit in the header, and not in the rows.
_HEADER = re.compile(
    r"(?<!\S)Benchmark\s+Time(?: ?\((?P<unit>[num]?s)\))?\s+CPU(?: ?\((?P=unit)\))?\s+Iterations\s*(.*)"
)
_NUMBER = r"(\d++(?:\.\d++)?(?:e[-+]\d++)?|-?nan|-?inf)"
# A third time in place of the iterations makes it a row of Catch2's.
_ITERATIONS = r"\d++(?![.,]| [num]?s(?!\S))(.*)"
_ROW = re.compile(rf"(?<=\S)\s++{_NUMBER} ([num]?s)\s++{_NUMBER} ([num]?s)\s++{_ITERATIONS}")
_ROW_WITHOUT_UNITS = re.compile(rf"(?<=\S)\s++{_NUMBER}()\s++{_NUMBER}()\s++{_ITERATIONS}")
# The header of Catch2, Divan or JMH, whose rows are not this table's.
_OTHER_HEADER = re.compile(r"benchmark name +samples |fastest +│|Benchmark\s.*\sMode\s")
_LIKE_A_ROW = re.compile(r"\S\s{2,}+[\d.]++ [num]?s(?!\S)")
_LIKE_A_CUT_ROW = re.compile(r"\S\s{2,}+[\d.]++ ?[num]?$")
_FAILURE = re.compile(r"(?<=\S)\s++(ERROR OCCURRED|SKIPPED): '(.*)'")
_COUNTER = re.compile(r"(?<!\S)([^\s=]++)=(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)(?:([pnumkKMGTP])(i?))?(/?s)?(?!\S)")
# Before counters had names in the table, these two were printed bare, and both in 1024s.
_BARE_RATE = re.compile(r"(?<!\S)(\d+(?:\.\d+)?)([kMGTP]?)(B| items)/s(?!\S)")
_POWERS = {"p": -4, "n": -3, "u": -2, "m": -1, "": 0, "k": 1, "K": 1, "M": 2, "G": 3, "T": 4, "P": 5}


def detect(source: Source) -> bool:
    return any(_HEADER.search(line) or _row(line) for line in source.lines_with(CUES))


def read(source: Source) -> Iterator[Record]:
    entries: list[Entry] = []
    in_table, unit = False, None
    for number, line in source.unprefixed_lines(CUES, _HEADER):
        if header := _HEADER.search(line):
            yield from cases_of(entries)
            entries, in_table, unit = [], True, header["unit"]
            if header[2].strip() not in ("", "UserCounters..."):
                yield Diagnostic("counters in columns are not read; --benchmark_format=json has them", number)
        elif _OTHER_HEADER.search(line):
            in_table = False
        elif not in_table:
            # Only the header shows where a log's prefix ends and the name begins.
            if _row(line):
                yield Diagnostic("this row has no header `Benchmark Time CPU Iterations` above it; skipped", number)
        elif row := _ROW_WITHOUT_UNITS.search(line) if unit else _row(line):
            fields: dict[str, Any] = {"name": line[: row.start()], "time_unit": unit or row[2], "real_time": row[1]}
            counters = {} if number == source.unfinished_line else _counters(row[5])
            rates = {name for name, *_, suffix in _COUNTER.findall(row[5]) if suffix == "/s"}
            entries.append(Entry(fields | {"cpu_time": float(row[3])} | counters, number, rates))
        elif failure := _FAILURE.search(line):
            status = "skipped" if failure[1] == "SKIPPED" else "error_occurred"
            entries.append(Entry({"name": line[: failure.start()], status: True, "error_message": failure[2]}, number))
        elif _LIKE_A_ROW.search(line) or ((unit or number == source.unfinished_line) and _LIKE_A_CUT_ROW.search(line)):
            yield Diagnostic("this row is cut off or damaged; skipped", number)
    yield from cases_of(entries)


def _row(line: str) -> re.Match[str] | None:
    row = _ROW.search(line)
    return row if row and row[2] == row[4] else None


def _counters(text: str) -> dict[str, float]:
    bare = {
        f"{'bytes' if of == 'B' else 'items'}_per_second": float(value) * 1024 ** _POWERS[prefix]
        for value, prefix, of in _BARE_RATE.findall(text)
    }
    return bare | {
        # Old versions leave out the i, though bytes are always counted in 1024s.
        name: float(value) * (1024 if binary or name == "bytes_per_second" else 1000) ** _POWERS[prefix]
        for name, value, prefix, binary, _ in _COUNTER.findall(text)
    }
