"""The tree that Divan prints. A benchmark is named by its path with `::`, which is what Divan's filters match."""

import re
from collections.abc import Iterator
from dataclasses import replace

from warehouse.errors import InputError
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.fields import optional_count, per_second
from warehouse.readers.records import Case, Diagnostic, Metric, Reader, Record

_CUES = ("slowest", "│ median")
_HEADER = re.compile(r"( *)(\S+) +(fastest *│.*)")
_BRANCH = re.compile(r"([│ ]*)[├╰]─ (.*)")
_LINE_START = re.compile(r"(?<=\| )[├╰]─ ")
_LEVEL_WIDTH = 3
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?)(?: (\S+))?")
# The first cell of a row has no bar before it, so it stands with the name.
_FASTEST = re.compile(r" \d[\d.]* \S+$")
_THREADS = re.compile(r"t=(\d+)")
_LONG_TIMES = {"m": 1 / 60, "h": 1 / 3600, "d": 1 / 86400}
_SCALED = re.compile(r"(?:([KMGTP])(i?))?(B|B/s|item/s|char/s|Hz)")
_RATES = {
    "B/s": ("bytes_per_second", "B/s"),
    "item/s": ("items_per_second", "items/s"),
    "char/s": ("chars_per_second", "chars/s"),
    "Hz": ("cycles_per_second", "Hz"),
}
_ALLOCATOR_HEADING = re.compile(r"(max alloc|alloc|dealloc|grow|shrink):")


def detect(source: Source) -> bool:
    return any(_HEADER.search(line) for line in source.lines_with(_CUES))


def read(source: Source) -> Iterator[Record]:
    tree: _Tree | None = None
    for number, line in source.unprefixed_lines(["│", "─"], _LINE_START):
        if "fastest" in line and (header := _HEADER.search(line)):
            yield from tree.finish() if tree else ()
            columns = [cell.strip() for cell in header[3].split("│")]
            if "median" not in columns and number != source.unfinished_line:
                remedy = "Pass the table as Divan prints it."
                raise InputError("the table has no column median", source=source.name, line=number, remedy=remedy)
            tree = _Tree(header[2], len(header[1]), columns)
        elif tree:
            tree.take(number, line)
    yield from tree.finish() if tree else ()


class _Tree:
    def __init__(self, crate: str, indent: int, columns: list[str]) -> None:
        self._records: list[Record] = []
        self._path = [crate]
        self._indent = indent
        self._columns = columns
        # The line of a benchmark that has begun. If it prints, its numbers come on a later line.
        self._begun: int | None = None
        # The allocator's operation that the next rows count.
        self._operation = ""

    def take(self, number: int, line: str) -> None:
        branch = _BRANCH.match(line)
        cells = [cell.strip() for cell in (branch[2] if branch else line).rsplit("│", len(self._columns) - 1)]
        row = dict(zip(self._columns, cells, strict=True)) if len(cells) == len(self._columns) else {}
        if branch:
            title = _FASTEST.sub("", cells[0]) if row.get("median") else re.split("  |│", branch[2])[0]
            self._note_unfinished()
            depth, misfit = divmod(len(branch[1]) - self._indent, _LEVEL_WIDTH)
            if misfit or not 0 <= depth < len(self._path):
                del self._path[:]
                self._records.append(Diagnostic("this row has no place in the tree above it; skipped", number))
                return
            self._path[depth + 1 :] = [title.strip()]
            self._begun = number if not row or row["median"] else None
        if row.get("median") and row.get("samples", self._begun):
            self._time(number, row)
        elif row and not branch:
            self._further_metric(number, row)

    def finish(self) -> list[Record]:
        self._note_unfinished()
        return self._records

    def _benchmark(self) -> tuple[str, dict[str, str]]:
        threads = _THREADS.fullmatch(self._path[-1])
        return ("::".join(self._path[:-1]), {"threads": threads[1]}) if threads else ("::".join(self._path), {})

    def _note_unfinished(self) -> None:
        if self._begun:
            name, _ = self._benchmark()
            message = f"{name}: it failed, or its row is cut off or damaged; skipped"
            self._records.append(Diagnostic(message, self._begun, failed_benchmark=name))
        self._begun = None

    def _time(self, number: int, row: dict[str, str]) -> None:
        median = _AMOUNT.fullmatch(row["median"])
        if not self._begun:
            self._records.append(Diagnostic("this time has no benchmark name before it; skipped", number))
        elif median and (divisor := per_second(median[2]) or _LONG_TIMES.get(median[2])):
            name, params = self._benchmark()
            time = Metric(value=float(median[1]) / divisor, estimator="median", n=optional_count(row.get("samples")))
            self._records.append(Case(name, [time], params, line=self._begun))
            self._begun, self._operation = None, ""

    def _further_metric(self, number: int, row: dict[str, str]) -> None:
        if heading := _ALLOCATOR_HEADING.search(row["fastest"]):
            self._operation = heading[1].replace(" ", "_")
        elif row.get("median") and self._records and isinstance(case := self._records[-1], Case):
            if metric := _counter(row["median"], self._operation):
                self._records[-1] = replace(case, metrics=[*case.metrics, metric])
            else:
                self._records.insert(-1, Diagnostic(f"{case.benchmark}: this counter is not read", number))


def _counter(median: str, operation: str) -> Metric | None:
    if not (amount := _AMOUNT.fullmatch(median)):
        return None
    if not amount[2]:
        return Metric(f"{operation}_count", "", float(amount[1]), "median") if operation else None
    if not (unit := _SCALED.fullmatch(amount[2])):
        return None
    value = float(amount[1]) * (1024 if unit[2] else 1000) ** " KMGTP".index(unit[1] or " ")
    name, stored = _RATES.get(unit[3], (f"{operation}_bytes", "B"))
    return Metric(name, stored, value, "median", higher_is_better=unit[3] in _RATES)


READER = Reader("divan", detect, read, backend="rust", cues=_CUES)
