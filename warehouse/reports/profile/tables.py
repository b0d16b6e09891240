"""The tables of profile reports: their columns, their widths and their markdown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from warehouse.reports.cases import job_title
from warehouse.reports.document import Block, Code, Document, Heading
from warehouse.reports.text import markdown_text, printable
from warehouse.rows import Row, Rows

DEFAULT_WIDTHS = {"dims": 40}
# CUDA kernels have names of hundreds of characters.
_WIDEST_BY_DEFAULT = 80
_ELLIPSIS = "..."

CATEGORY_TITLES = {
    "op": "Ops",
    "host": "Host ops",
    "kernel": "GPU kernels",
    "collective": "Collectives",
    "copy": "Copies",
    "transfer": "GPU copies and fills",
    "runtime": "Runtime calls",
    "batch": "Batches",
    "function": "Functions",
}


def number(value: float) -> str:
    """Whole numbers as such, others to the nanosecond."""
    return str(value) if isinstance(value, int) else f"{value:.3f}".rstrip("0").rstrip(".")


def signed(value: float) -> str:
    return ("-" if round(value, 3) < 0 else "+") + number(abs(value))


def two_places(value: float) -> str:
    return f"{value:.2f}"


def change(percent: float | None) -> str:
    return "n/a" if percent is None else f"{round(percent, 9) + 0:+.2f}%"


@dataclass(frozen=True)
class Column:
    """A column of a report. `field` is the view's; --width calls it `name`, or else `field` with hyphens."""

    field: str
    header: str
    show: Callable[[Any], str] = str
    absent: str = ""
    name: str = ""


OP, DIMS, DTYPES = Column("op", "Op"), Column("dims", "Dims"), Column("dtypes", "DTypes")
LAYER, FUNCTION = Column("layer_path", "Layer", absent="none", name="layer"), Column("function", "Function")


@dataclass(frozen=True)
class Style:
    top: int = 100
    widths: Mapping[str, int] = field(default_factory=dict)
    heading_level: int = 1
    with_shares: bool = False

    def heading(self, text: str) -> Heading:
        return Heading(text, self.heading_level)

    def table(self, columns: Sequence[Column], rows: Sequence[Row]) -> Block:
        if not rows:
            return "None."
        cells = {
            column: [column.absent if row[column.field] is None else column.show(row[column.field]) for row in rows]
            for column in columns
        }
        shown = {}
        for column, texts in cells.items():
            name = column.name or column.field.replace("_", "-")
            width = self.widths.get(name)
            if width is None:
                others = [cells[other] for other in columns if other != column and other.show is str]
                width = _telling_width(texts, others, DEFAULT_WIDTHS.get(name))
            if width or name not in self.widths:
                shown[column.header.ljust(width)] = [_cut(text, width) for text in texts]
        return Rows(list(shown), list(zip(*shown.values(), strict=True)))


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: max(width - len(_ELLIPSIS), 0)] + _ELLIPSIS


def _telling_width(texts: list[str], others: list[list[str]], preferred: int | None) -> int:
    """The usual width, or all that the texts need if cutting them would make two rows look alike."""
    natural = max(map(len, texts))
    width = preferred or min(natural, _WIDEST_BY_DEFAULT)
    as_cut = set(zip((_cut(text, width) for text in texts), *others, strict=True))
    return width if len(as_cut) == len(set(zip(texts, *others, strict=True))) else natural


def present(columns: Sequence[Column], rows: Sequence[Row]) -> list[Column]:
    """The columns that the profiler fills."""
    return [column for column in columns if any(row[column.field] is not None for row in rows)]


def without(hidden: Sequence[str], result: Rows, rows: Sequence[Row]) -> Rows:
    """Some rows of a result, less the columns that only a report needs."""
    columns = [name for name in result.columns if name not in hidden]
    return Rows(columns, [[row[name] for name in columns] for row in rows])


def by_category(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """In the order of `CATEGORY_TITLES`, then any that a plug-in reader made up."""
    sections: dict[str, list[Row]] = {category: [] for category in CATEGORY_TITLES}
    for row in rows:
        sections.setdefault(row["category"], []).append(row)
    return {category: section for category, section in sections.items() if section}


def piped(document: Document) -> str:
    """The layout of llama.cpp's own profile script, which people's notes and tools expect."""
    lines: list[str] = []
    for block in document.blocks:
        if isinstance(block, Heading):
            lines += ["", f"# {markdown_text(block.text)}", ""]
        elif isinstance(block, Rows):
            header, *body = ([markdown_text(cell) for cell in row] for row in (block.columns, *block.values))
            widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
            for row in (header, ["-" * width for width in widths], *body):
                lines.append(f"| {' | '.join(map(str.ljust, row, widths))} |")
        elif isinstance(block, Code):
            lines.append(printable(block.text, keep_newlines=True))
        else:
            lines.append(markdown_text(str(block)))
    return "".join(f"{line}\n" for line in lines)


def device_banner(device: str) -> str:
    rule = "=" * 41
    return f"\n{rule}\n Device: {printable(device)}\n{rule}"


def run_title(run: Row) -> str:
    return f"Run {run['run_id']}: {job_title(run['backend'], run['matrix'])}"
