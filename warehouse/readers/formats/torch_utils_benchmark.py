"""What torch.utils.benchmark prints: Measurements and Compare tables.

Names and params are those of `write_torch_measurements`, as far as the text tells them.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from warehouse.readers.input.source import UNIT_REMEDY, Source
from warehouse.readers.parsing.fields import Malformed, number, or_diagnostic, per_second
from warehouse.readers.records import Case, Diagnostic, Metric, Reader, Record

_MEASUREMENT = "common.Measurement object at "
_CUES = (_MEASUREMENT, " threads: -", "Times are in ")
_TIME = re.compile(r"\s*(Median: +)?(\d+\.\d+) ([num]?s)\s*")
_COUNTS = re.compile(r"(\d{1,15}) measurements?, \d+ runs (?:per measurement)?, (\d{1,9}) thread")
_LABEL = re.compile(r"\s*\[-* (.*?) ?-*\]\s*")
_THREADS = re.compile(r"(\s*)(\d{1,9}) threads: -+\s*")
_UNIT = re.compile(r"Times are in \w+ \(([num]?s)\)")
_ENV = re.compile(r"\((.*?)\)\s{2,}(\S.*)")
_SPREAD = re.compile(r"\(! *\d+%\)")

Lines = list[tuple[int, str]]


def detect(source: Source) -> bool:
    return source.mentions(_MEASUREMENT) or any(
        _THREADS.fullmatch(line) or _UNIT.search(line) for line in source.lines_with(_CUES)
    )


def read(source: Source) -> Iterator[Record]:
    lines = list(source.lines(_CUES))
    yield from _measurements(lines)
    yield from _tables(lines, source)


def _measurements(lines: Lines) -> Iterator[Record]:
    starts = [index for index, (_, line) in enumerate(lines) if _MEASUREMENT in line]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        # In a printed list, the next one starts on the last line of this one.
        texts, line = [text for _, text in lines[start + 1 : end + 1]], lines[start][0]
        yield from or_diagnostic(partial(_measurement, texts, line), "Measurement", line)


def _measurement(texts: list[str], line: int) -> Iterator[Case]:
    about = [text.strip() for text in takewhile(lambda text: not _TIME.fullmatch(text), texts)]
    figures = [text for text in texts[len(about) :] if text.strip()][:3]
    time, counts = figures and _TIME.fullmatch(figures[0]), _COUNTS.search("\n".join(figures))
    if not (time and counts and any(about)):
        raise Malformed("it is cut off, or lacks its name, its time or its number of threads")
    benchmark, rest = _title(about[next(index for index, text in enumerate(about) if text) :])
    description = " ".join(takewhile(lambda text: not text.startswith("setup:"), rest)).strip()
    seconds = float(time[2]) / (per_second(time[3]) or 1)
    metric = Metric(value=seconds, estimator="median" if time[1] else "mean", n=int(counts[1]))
    yield Case(benchmark, [metric], {"description": description or None, "threads": int(counts[2])}, line=line)


def _title(about: list[str]) -> tuple[str, list[str]]:
    """The benchmark's name, and the lines after it."""
    if found := re.fullmatch(r"stmt:(?: \((.*)\))?", about[0]):
        statement = list(takewhile(bool, about[1:]))
        return "/".join(filter(None, ["; ".join(statement), found[1]])) or "stmt", about[1 + len(statement) :]
    label, colon, sub_label = about[0].partition(": ")
    # A statement can have a colon of its own, in a slice, a dictionary or a lambda.
    is_within_code = "lambda" in label or sum(map(label.count, "([{")) != sum(map(label.count, ")]}"))
    return f"{label}/{sub_label}" if colon and not is_within_code else about[0], about[1:]


def _tables(lines: Lines, source: Source) -> Iterator[Record]:
    """A table is a label, a header, rows under each count of threads, and last its unit."""
    filled = [(line, text) for line, text in lines if text.strip()]
    table: Lines = []
    for index, (line, text) in enumerate(filled):
        if table and (unit := _UNIT.search(text)):
            yield from _table(table, per_second(unit[1]))
            table = []
        elif _THREADS.fullmatch(text) and (not table or filled[index - 1][1].lstrip().startswith("|")):
            above = filled[max(index - 2, 0) : index]
            if table:
                yield from _table(table[: -len(above)], per_second(source.unit or ""))
            table = [*[(line, "")] * (2 - len(above)), *above, (line, text)]
        elif table and line != source.unfinished_line:
            table.append((line, text))
        elif table and "|" in text:
            yield Diagnostic("this row may be cut off; skipped", line)
        elif _UNIT.search(text):
            yield Diagnostic("the Compare table above lacks its line `N threads: ---`; skipped", line)
    if table:
        yield from _table(table, per_second(source.unit or ""))


def _table(table: Lines, divisor: float | None) -> Iterator[Record]:
    (_, title), (line, header), *body = table
    rows = sum("|" in text for _, text in body)
    if not header.lstrip().startswith("|"):
        yield Diagnostic(f"a Compare table lacks the names of its columns, so its {rows} rows were left out", line)
        return
    if not divisor:
        cause = f"a Compare table is cut off before `Times are in`, so its {rows} rows were left out"
        yield Diagnostic(f"{cause}. {UNIT_REMEDY}", line)
        return
    label = found[1].strip() if (found := _LABEL.fullmatch(title)) else ""
    columns = [name.strip() for name in re.split(r"(?<!\S)\|(?!\S)", header)[1:]]
    threads, margin, env = 0, 0, None
    statement: list[str] = []
    for line, text in body:
        if found := _THREADS.fullmatch(text):
            threads, margin, env, statement = int(found[2]), len(found[1]), None, []
            continue
        name, *cells = text.rsplit("|", len(columns))
        # An env is named on its first row only, further left than any row's name.
        if len(name) - len(name.lstrip()) < margin + 6 and (found := _ENV.fullmatch(name.strip())):
            env, name = found.groups()
        if not cells:
            # A statement of several lines has its times after the last. Text at the margin is from a log.
            statement += [name.strip()] if statement or text[margin : margin + 2] == "  " else []
        elif len(cells) < len(columns):
            yield Diagnostic(f"the row has {len(cells)} times and its header {len(columns)}; skipped", line)
        else:
            benchmark = "/".join(filter(None, [label, "; ".join(filter(None, [*statement, name.strip()]))]))
            statement = []
            for column, cell in zip(columns, cells, strict=True):
                params = {"description": column or None, "env": env, "threads": threads}
                yield from or_diagnostic(partial(_cell, benchmark, params, cell, divisor, line), benchmark, line)


def _cell(benchmark: str, params: dict[str, str | int | None], cell: str, divisor: float, line: int) -> Iterator[Case]:
    if not benchmark:
        raise Malformed("the row has no name")
    if cell.strip():
        seconds = number(_SPREAD.sub("", cell), "a time") / divisor
        yield Case(benchmark, [Metric(value=seconds, estimator="median")], params, line=line)


READER = Reader("torch-utils-benchmark", detect, read, backend="pytorch", cues=_CUES)
