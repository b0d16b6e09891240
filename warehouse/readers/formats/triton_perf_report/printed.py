"""What `print_data=True` prints: the plot's name and a colon, then a pandas frame with its row numbers."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from warehouse.readers.formats.triton_perf_report.plot import UNNAMED, Plot, is_cut, is_numeral, labelled_lines
from warehouse.readers.input.cleaning import without_margin
from warehouse.readers.input.source import Source
from warehouse.readers.records import Diagnostic

CUE = "  Triton"
_ROW = re.compile(r"\s*(\d{1,9}) {2,}\S.*\s(?:-?\d+(?:\.\d*)?(?:e[-+]\d+)?|NaN|inf|None|\\)\s*")
_FIRST_ROW = re.compile(r"(?:^|\s)0 {2,}\S")
_HEADER = re.compile(r"\s*[A-Za-z_]\w* +[^\s|=].*")
_ELIDED = "..."
_LONGEST_ROW = 2000

Lines = Iterable[tuple[int, str]]


def detect(source: Source) -> bool:
    """With a unit from the user, any such table counts. Far into a log, only one with a line named Triton is found."""
    if source.mentions(CUE):
        lines: Lines = source.lines([CUE])
    elif _FIRST_ROW.search(source.head):
        lines = enumerate(map(without_margin, source.head.splitlines()), 1)
    else:
        return False
    return any(_is_certain(title, header, row) or (source.unit and title) for title, header, row in _starts(lines))


def _starts(lines: Lines) -> Iterator[tuple[str | None, str, str]]:
    above = ["", ""]
    for _, text in lines:
        if _is_start(above[1], text):
            yield _title(above[0]), above[1], text
        if text.strip():
            above = [above[1], text]


def _is_start(header: str, row: str) -> bool:
    if not (len(row) < _LONGEST_ROW and _ROW.fullmatch(row) and _HEADER.fullmatch(header)):
        return False
    index, *cells = row.split()
    return index == "0" or len(cells) == len(_columns(header, row))


def _title(text: str) -> str | None:
    return text.strip()[:-1].strip() or UNNAMED if text.rstrip().endswith(":") else None


def _is_certain(title: str | None, header: str, row: str) -> bool:
    """Whether the table is Triton's, and no other frame that a script printed."""
    if not title:
        return bool(re.search(r"\S {2,}Triton", header)) and row.split()[0] == "0"
    has_plots_name = re.fullmatch(r"\S+[-_]\S+", title) and row.split()[1].endswith(".0")
    return bool(has_plots_name or "triton" in header.lower() or labelled_lines(_columns(header, row)))


def _columns(header: str, row: str) -> list[str]:
    """Two spaces part the names, or one before a column of text. Each name ends where its values do."""
    ends = [found.end() for found in re.finditer(r"\S+", row)]
    aligned = [header[start:end].strip() for start, end in pairwise([0, *ends[1:]])]
    is_aligned = all(header[end - 1 : end].strip() and not header[end : end + 1].strip() for end in ends[1:])
    return aligned if is_aligned and len(header.rstrip()) == ends[-1] else re.split(r"\s{2,}", header.strip())


def plots(source: Source) -> Iterator[Plot | Diagnostic]:
    source.check_size()
    lines = [(number, text) for number, text in source.lines() if text.strip()]
    for index, ((number, header), (_, row)) in enumerate(pairwise(lines)):
        if not _is_start(header, row):
            continue
        title = _title(lines[index - 1][1]) if index else None
        is_certain = _is_certain(title, header, row)
        if title or is_certain:
            plot = Plot(title or UNNAMED, number, _columns(header, row), is_certain=is_certain)
            yield from _filled(plot, islice(lines, index + 1, None), source)


def _filled(plot: Plot, lines: Lines, source: Source) -> Iterator[Plot | Diagnostic]:
    """Older versions print the frame as pandas shortens it: without middle rows or columns, or in several parts."""
    remedy = "Pass the CSV file of `save_path` instead"
    if plot.columns[-1].endswith("\\"):
        yield Diagnostic(f"{plot.name}: the table is printed in parts; skipped. {remedy}", plot.line)
        return
    expected = 0
    for number, text in lines:
        index, *cells = text.split()
        is_numbered = index.isdecimal() and len(index) < 10
        # A log's lines can stand between the rows, so the table ends where another starts.
        if _title(text) or (is_numbered and int(index) < expected):
            break
        if not is_numbered:
            continue
        if len(cells) != len(plot.columns):
            cells = re.split(r"\s{2,}", text.strip())[1:]
        fits = len(cells) == len(plot.columns) and (is_numeral(cells[-1]) or cells[-1] == "None")
        if int(index) > expected and not fits:
            continue
        if int(index) > expected:
            yield Diagnostic(f"{plot.name}: {int(index) - expected} rows are not shown here. {remedy}", number)
        expected = int(index) + 1
        if not fits or (number == source.unfinished_line and is_cut(cells, plot.rows[-1][1] if plot.rows else None)):
            yield Diagnostic("this row is cut off, or does not fit the header above it; skipped", number)
        else:
            plot.rows.append((number, ["" if cell == "None" else cell for cell in cells]))
    if _ELIDED in plot.columns:
        yield Diagnostic(f"{plot.name}: some of its columns are not shown; skipped. {remedy}", plot.line)
    else:
        yield plot
