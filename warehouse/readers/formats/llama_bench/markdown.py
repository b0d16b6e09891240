"""llama-bench's tables as people paste them: several, edited, apart from their headers, with logs between the rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from warehouse.readers.formats.llama_bench import gpus
from warehouse.readers.formats.llama_bench.cases import TEST, Printed
from warehouse.readers.ggml_devices import kind_of
from warehouse.readers.records import Diagnostic
from warehouse.readers.source import Source

CUES = ("t/s", "T/s", "T/S", "±", "+/-", "▒", "iB |")

_FIELD_OF_COLUMN = {
    "model": "model_type",
    "size": "model_size",
    "params": "model_n_params",
    "backend": "backends",
    "ngl": "n_gpu_layers",
    "threads": "n_threads",
    "fa": "flash_attn",
    "sm": "split_mode",
    "ts": "tensor_split",
    "dev": "devices",
    "nkvo": "no_kv_offload",
    "ncmoe": "n_cpu_moe",
    "ot": "tensor_buft_overrides",
    "embd": "embeddings",
    "nopo": "no_op_offload",
    "noh": "no_host",
    "fitt": "fit_target",
    "fitc": "fit_min_ctx",
    "mmap": "use_mmap",
    "dio": "use_direct_io",
    "lm": "load_mode",
    "mmq": "mul_mat_q",
    "rpc": "rpc_servers",
    "mla": "mla_attn",
    "amb": "attn_max_batch",
    "rtr": "repack",
    "fmoe": "fused_moe",
}
_SPEED_COLUMN = re.compile(r"\b(?:t|tok|tokens)/s(?:ec)?\b", re.IGNORECASE)
_DERIVED_COLUMN = re.compile(r"speed.?up|\bratio\b|\bdiff|delta|change|gain|improvement|%|[δΔ]", re.IGNORECASE)
_TEST_IN_TEXT = re.compile(rf"\b{TEST.pattern}(?<=\d)", re.IGNORECASE)
_SPEED = re.compile(r"(\S+?)(?: ?(?:\+/?-|[^\x00-\x7f]{1,3}|\?{1,3}|&plusmn;) ?(\S+))?(?: ?t/s)?(?: \(.*\))?")
_LIKE_A_ROW = re.compile(r"\b(?:pp|tg) ?\d+[|\s*]+[\d.,]+\** ?(?:±|\+/-)")
_SIZE = re.compile(r"[\d.,]+ ?[MG]iB")
_FOOTER = re.compile(r"\bbuild:\s*(\w+)(?: \((\d+)\)|\s*$)")
_EMPHASIS = re.compile(r"\*\*|`|</?(?:b|i|strong|em)>|^[*_]+(?=.*[*_]$)|(?<=\S)[*_]+$")
_EMPTY = {"", "-", "–", "—", "n/a", "na"}
_LONGEST_ROW = 1 << 16


@dataclass(frozen=True)
class _Header:
    columns: list[str]
    speeds: list[int]
    is_closed: bool

    @property
    def fields(self) -> list[str]:
        names = [column.lower().replace(" ", "_") or f"column_{place}" for place, column in enumerate(self.columns, 1)]
        names = [_FIELD_OF_COLUMN.get(name, name) for name in names]
        return [name if name not in names[:index] else f"{name}_{index + 1}" for index, name in enumerate(names)]


def detect(source: Source) -> bool:
    return any(
        _header(line) or _LIKE_A_ROW.search(line) or _own_header(_pieces(line))
        for line in source.lines_with(CUES)
        if len(line) < _LONGEST_ROW
    )


def read(source: Source) -> Iterator[Printed | Diagnostic]:
    tables = _Tables(source)
    for number, line in source.lines((*CUES, "build:", *gpus.CUES)):
        if len(line) < _LONGEST_ROW:
            yield from tables.take(number, line)
        elif _LIKE_A_ROW.search(line):
            yield Diagnostic("this line holds results, but is too long to be one row; skipped", number)
    for printed in tables.results:
        if not printed.fields["gpu_info"] and kind_of(printed.fields.get("backends") or "") != "cpu":
            printed.fields["gpu_info"] = tables.gpus.only_one_mentioned()
        yield printed


class _Tables:
    def __init__(self, source: Source) -> None:
        self.results: list[Printed] = []
        self.gpus = gpus.Gpus()
        self._source = source
        self._header: _Header | None = None
        self._guessed: _Header | None = None
        # The first result that the next footer belongs to.
        self._table_start = 0
        self._follows_row = False

    def take(self, number: int, line: str) -> Iterator[Diagnostic]:
        follows_row, self._follows_row = self._follows_row, False
        pieces = _pieces(line)
        if header := _header(line):
            self._header, self._guessed, self._table_start, self._follows_row = header, None, len(self.results), True
        elif len(pieces) > 1 and not line.strip("|-:+=— \t"):
            self._follows_row = follows_row
        elif self._header and (cells := _fitted(pieces, self._header, follows_row)):
            yield from self._row(number, cells, self._header, is_closed=not pieces[-1].strip())
        elif guessed := _own_header(pieces):
            if guessed != self._guessed:
                yield Diagnostic(
                    "no header fits this row, so settings that it does not show are named by column", number
                )
            self._guessed = guessed
            yield from self._row(number, _inner(pieces), guessed, is_closed=not pieces[-1].strip())
        elif _LIKE_A_ROW.search(line) or _has_test(pieces) or (follows_row and line.lstrip().startswith("|")):
            self._follows_row = follows_row
            yield Diagnostic("this row is cut off, or does not fit the header above it; skipped", number)
        elif footer := _FOOTER.search(line):
            if footer[2] or re.fullmatch("[0-9a-f]{6,40}", footer[1]):
                for printed in self.results[self._table_start :]:
                    printed.fields.update(build_commit=footer[1], build_number=footer[2])
                self._table_start = len(self.results)
        else:
            self.gpus.take(line)

    def _row(self, number: int, cells: list[str], header: _Header, *, is_closed: bool) -> Iterator[Diagnostic]:
        self._follows_row = True
        settings = {
            field: cell
            for index, (field, cell) in enumerate(zip(header.fields, cells, strict=True))
            if index not in header.speeds and cell.lower() not in _EMPTY and not _DERIVED_COLUMN.search(field)
        }
        for index in header.speeds:
            speed = _SPEED.fullmatch(cells[index])
            value, deviation = speed.groups() if speed else (cells[index], None)
            is_last = index == len(cells) - 1
            if is_last and header.is_closed and not is_closed and (not deviation or self._is_unfinished(number)):
                yield Diagnostic("this row is cut off; skipped", number)
                continue
            fields = settings | {"avg_ts": value, "stddev_ts": deviation, "gpu_info": self.gpus.current()}
            column = header.columns[index]
            if "test" not in header.fields and (test := _TEST_IN_TEXT.search(column)):
                fields["test"], column = test[0], column.replace(test[0], "")
            if len(header.speeds) > 1 and _SPEED_COLUMN.sub("", column).strip(" ()"):
                fields["column"] = column.strip()
            self.results.append(Printed(fields, number))

    def _is_unfinished(self, number: int) -> bool:
        return number == self._source.unfinished_line


def _pieces(line: str) -> list[str]:
    """A table copied from a rendered page has tabs for bars."""
    if "|" in line and line.count("\t") < 3:
        return re.split(r"(?<!\\)\|", re.sub(r"(?<!\|)\|++$", "|", line.strip()))
    return line.split("\t") if "\t" in line else [line]


def _cell(piece: str) -> str:
    return _EMPHASIS.sub("", " ".join(piece.split())).replace("\\|", "|").replace("\\_", "_")


def _inner(pieces: list[str]) -> list[str]:
    """The cells, without what is outside the outer bars."""
    start, end = int(not pieces[0].strip()), len(pieces) - int(not pieces[-1].strip())
    return [_cell(piece) for piece in pieces[start:end]]


def _has_test(pieces: list[str]) -> bool:
    return len(pieces) > 2 and any(TEST.fullmatch(cell) and cell[-1].isdigit() for cell in map(_cell, pieces))


def _header(line: str) -> _Header | None:
    if not _SPEED_COLUMN.search(line) or _LIKE_A_ROW.search(line):
        return None
    pieces = _pieces(line)
    columns = _inner(pieces)
    # A log line that lacked its line end can stand before the first bar.
    if pieces[0].strip() and not pieces[-1].strip() and [column.lower() for column in columns[1:2]] == ["model"]:
        columns = columns[1:]
    has_test = "test" in (column.lower() for column in columns)
    speeds = [
        index
        for index, column in enumerate(columns)
        if _SPEED_COLUMN.search(column)
        and not _DERIVED_COLUMN.search(column)
        and (has_test or _TEST_IN_TEXT.search(column))
        and not re.match(r"[\d.,]+ ?t", column)
    ]
    return _Header(columns, speeds, is_closed=not pieces[-1].strip()) if speeds and len(columns) > 1 else None


def _fitted(pieces: list[str], header: _Header, follows_row: bool) -> list[str] | None:
    """The row's cells if it belongs under the header. Logs can leave text outside its outer bars."""
    fields = header.fields
    for candidate in (pieces[1:-1], pieces[1:], pieces[:-1], pieces):
        surplus = len(candidate) - len(fields)
        if surplus > 0 and "tensor_buft_overrides" in fields:
            start = fields.index("tensor_buft_overrides")
            pattern = "|".join(candidate[start : start + surplus + 1])
            if " |" not in pattern and "| " not in pattern:
                candidate = [*candidate[:start], pattern, *candidate[start + surplus + 1 :]]
        if len(candidate) != len(fields):
            continue
        cells = [_cell(piece) for piece in candidate]
        test = cells[fields.index("test")] if "test" in fields else ""
        is_test = bool(test and TEST.fullmatch(test))
        has_speed = not _has_test(pieces) and any(re.match(r"\d", cells[index]) for index in header.speeds)
        if is_test or (follows_row and has_speed and len(candidate) == len(_inner(pieces))):
            return cells
    return None


def _own_header(pieces: list[str]) -> _Header | None:
    """For a row without a header: the columns that llama-bench always prints, and numbers for the rest."""
    cells = _inner(pieces) if len(pieces) > 5 else []
    if len(cells) < 6 or not _SIZE.fullmatch(cells[1]) or not cells[-2] or not TEST.fullmatch(cells[-2]):
        return None
    if sum(bool(_SIZE.fullmatch(cell)) for cell in cells) > 1:
        return None
    between = [""] * (len(cells) - 6)
    if between and not re.search("CPU|BLAS|ZenDNN", cells[3]):
        between[0] = "ngl"
    elif len(between) == 1:
        between[0] = "threads"
    return _Header(["model", "size", "params", "backend", *between, "test", "t/s"], [len(cells) - 1], is_closed=True)
