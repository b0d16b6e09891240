"""The cells of a markdown row, and the header that gives them their meaning."""

import re
from dataclasses import dataclass
from functools import cached_property

from warehouse.readers.formats.llama_bench.cases import TEST

_FIELD_OF_COLUMN = {
    "model": "model_type",
    "size": "model_size",
    "params": "model_n_params",
    "backend": "backends",
    "task": "test",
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
SPEED_COLUMN = re.compile(r"\b(?:t|tok|tokens)/s(?:ec)?\b", re.IGNORECASE)
# What llama-batched-bench and llama-sweep-bench call their speeds.
PHASE_COLUMN = re.compile(r"(?<![a-z])S\\?_(?:PP|TG)(?![a-z])", re.IGNORECASE)
TOKEN_COLUMNS = ("n_prompt", "n_gen")
# Whole words only: a column can be named after a branch such as fix-diffusion, or `t/s after change`.
_DERIVED_COLUMN = re.compile(
    r"(?<![\w/-])(?<!before )(?<!after )(?<!with )(?<!without )(?<!the )(?<!this )"
    r"(?:speed.?up|ratio|diff(?:erence)?|delta|change|gain|improvement)s?(?![^\W_]|[/-])|%|[δΔ]",
    re.IGNORECASE,
)
_OTHER_QUANTITY = re.compile(
    r"[(\[](?:[mµun]?s|sec|W|J|[MG]i?B(?:/s)?)[)\]]|\b(?:ms|latency|ttft|ppl|perplexity|watts)\b", re.IGNORECASE
)
TEST_IN_TEXT = re.compile(rf"\b{TEST.pattern}(?<=\d)", re.IGNORECASE)
LIKE_A_ROW = re.compile(r"\b(?:pp|tg) ?\d+[|\s*]+[\d.,]+\** ?(?:±|\+/-)")
# A row as a string of JSON or Python, as in a piece of a notebook's file.
_QUOTED_ROW = re.compile(r"""\s*["'](\|.*\|)(?:\\r)?(?:\\n)?["'],?\s*""")
_SIZE = re.compile(r"[\d.,]+ ?[MG]iB")
_EMPHASIS = re.compile(r"\*\*|`|</?(?:b|i|strong|em)>|^[*_]+(?=.*[*_]$)|(?<=\S)[*_]+$")


@dataclass(frozen=True)
class Header:
    columns: list[str]
    speeds: list[int]
    is_closed: bool

    @cached_property
    def derived(self) -> set[int]:
        return {index for index, column in enumerate(self.columns) if _DERIVED_COLUMN.search(column)}

    @cached_property
    def other_quantities(self) -> set[int]:
        """Columns that were measured, so are no settings, and are no speeds either."""
        found = {index for index, column in enumerate(self.columns) if _OTHER_QUANTITY.search(column)}
        return found - set(self.speeds)

    @cached_property
    def fields(self) -> list[str]:
        names = [column.lower().replace(" ", "_") or f"column_{place}" for place, column in enumerate(self.columns, 1)]
        names = [_FIELD_OF_COLUMN.get(name, name) for name in names]
        return [name if name not in names[:index] else f"{name}_{index + 1}" for index, name in enumerate(names)]


def pieces_of(line: str) -> list[str]:
    """A table copied from a rendered page has tabs for bars."""
    if quoted := _QUOTED_ROW.fullmatch(line):
        line = quoted[1]
    if "|" in line and line.count("\t") < 3:
        return re.split(r"(?<!\\)\|", re.sub(r"(?<!\|)\|++$", "|", line.strip()))
    return line.split("\t") if "\t" in line else [line]


def _cell(piece: str) -> str:
    return _EMPHASIS.sub("", " ".join(piece.split())).replace("\\|", "|").replace("\\_", "_")


def inner_cells(pieces: list[str]) -> list[str]:
    """The cells, without what is outside the outer bars."""
    start, end = int(not pieces[0].strip()), len(pieces) - int(not pieces[-1].strip())
    return [_cell(piece) for piece in pieces[start:end]]


def is_rule(line: str) -> bool:
    """Whether a line is the one under a header, or an empty row."""
    return not "".join(pieces_of(line)).strip("|-:+=— \t")


def has_test_cell(pieces: list[str]) -> bool:
    return len(pieces) > 2 and any(TEST.fullmatch(cell) and cell[-1].isdigit() for cell in map(_cell, pieces))


def header_in(line: str) -> Header | None:
    if not SPEED_COLUMN.search(line) or LIKE_A_ROW.search(line):
        return None
    pieces = pieces_of(line)
    columns = inner_cells(pieces)
    # A log line that lacked its line end can stand before the first bar.
    if pieces[0].strip() and not pieces[-1].strip() and [column.lower() for column in columns[1:2]] == ["model"]:
        columns = columns[1:]
    has_test = any(column.lower() in ("test", "task", *TOKEN_COLUMNS) for column in columns)
    speeds = [
        index
        for index, column in enumerate(columns)
        if SPEED_COLUMN.search(column)
        and not _DERIVED_COLUMN.search(column)
        and (has_test or TEST_IN_TEXT.search(column))
        and not re.match(r"[\d.,]+ ?t", column)
    ]
    return Header(columns, speeds, is_closed=not pieces[-1].strip()) if speeds and len(columns) > 1 else None


def lacking_column(line: str) -> str | None:
    """The column that keeps a header of speeds from being read: one of t/s names no test, or one of tests no unit."""
    pieces = pieces_of(line)
    columns = inner_cells(pieces) if len(pieces) > 1 and not PHASE_COLUMN.search(line) else []
    if len(columns) < 2 or any(column[:1].isdigit() for column in columns):
        return None
    if any(map(SPEED_COLUMN.search, columns)):
        return "test"
    return "t/s" if any(map(TEST_IN_TEXT.search, columns)) else None


def fitted(pieces: list[str], header: Header, follows_row: bool) -> list[str] | None:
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
        tokens = [cells[fields.index(name)] for name in TOKEN_COLUMNS if name in fields and "test" not in fields]
        is_test = bool(test and TEST.fullmatch(test)) or (bool(tokens) and all(map(str.isdecimal, tokens)))
        has_speed = not has_test_cell(pieces) and any(re.match(r"\d", cells[index]) for index in header.speeds)
        if is_test or (follows_row and has_speed and len(candidate) == len(inner_cells(pieces))):
            return cells
    return None


def own_header(pieces: list[str]) -> Header | None:
    """A header for a row without one: the columns that llama-bench always prints, and numbers for the rest."""
    cells = inner_cells(pieces) if len(pieces) > 5 else []
    if len(cells) < 6 or not _SIZE.fullmatch(cells[1]) or not cells[-2] or not TEST.fullmatch(cells[-2]):
        return None
    if sum(bool(_SIZE.fullmatch(cell)) for cell in cells) > 1:
        return None
    between = [""] * (len(cells) - 6)
    if between and not re.search("CPU|BLAS|ZenDNN", cells[3]):
        between[0] = "ngl"
    elif len(between) == 1:
        between[0] = "threads"
    return Header(["model", "size", "params", "backend", *between, "test", "t/s"], [len(cells) - 1], is_closed=True)
