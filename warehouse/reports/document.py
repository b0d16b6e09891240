"""A report of several parts, written once and shown in the terminal or as markdown."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from warehouse.reports.output import Format, render
from warehouse.reports.text import markdown_text, printable
from warehouse.rows import Rows


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Bullets:
    items: list[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Link:
    text: str
    address: str


# A str is a paragraph. All text is plain; it is escaped when rendered.
Block = Heading | Bullets | Code | Link | Rows | str


@dataclass
class Document:
    blocks: list[Block] = field(default_factory=list)

    def add(self, *blocks: Block) -> None:
        self.blocks.extend(blocks)

    def markdown(self) -> str:
        return "\n".join(_markdown(block) for block in self.blocks)

    def terminal(self) -> str:
        return "\n".join(_terminal(block) for block in self.blocks)


def filled_columns(*columns: tuple[str, Sequence[str | None]]) -> Rows:
    """A table of the named columns that have something in them."""
    filled = [(name, cells) for name, cells in columns if any(cells)]
    return Rows([name for name, _ in filled], list(zip(*(cells for _, cells in filled), strict=True)))


def _markdown(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {markdown_text(text)}\n"
        case Bullets(items):
            return "".join(f"- {markdown_text(item)}\n" for item in items)
        case Code(text):
            fence = "```"
            while fence in text:
                fence += "`"
            return f"{fence}\n{printable(text, keep_newlines=True)}\n{fence}\n"
        case Link(text, address):
            return f"[{markdown_text(text)}]({quote(address, safe='%/:=&?#@+,;~')})\n"
        case Rows():
            return render(block, Format.MD)
    return markdown_text(block) + "\n"


def _terminal(block: Block) -> str:
    match block:
        case Heading(text, level):
            title = printable(text)
            return f"{title}\n{('═' if level == 1 else '─') * len(title)}\n" if level < 3 else f"{title}\n"
        case Bullets(items):
            return "".join(f"  • {printable(item)}\n" for item in items)
        case Code(text):
            return "".join(f"    {printable(line)}\n" for line in text.split("\n"))
        case Link(text, address):
            return printable(f"{text}: {address}") + "\n"
        case Rows():
            return render(block, Format.TABLE)
    return printable(block) + "\n"
