"""The manual's pages, and what they tell a reader to type."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]


@dataclass(frozen=True)
class Block:
    page: str
    language: str
    text: str

    @property
    def steps(self):
        """A shell block's commands, or else the whole text."""
        if self.language == "sh":
            lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in self.text.replace("\\\n", "").splitlines())
            return [line for line in lines if line]
        return [self.text.strip()]


def blocks(page):
    """The fenced blocks, and the replacements in the table of scripts."""
    name, text = page.relative_to(ROOT).as_posix(), page.read_text(encoding="utf-8")
    found = [Block(name, *block) for block in re.findall(r"^ *```(\S*)\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)]
    if page.name == "migrating.md":
        table = "".join(re.findall(r"^\|.*", text, re.MULTILINE))
        found += [Block(name, "sh", command) for command in re.findall(r"`(benchhouse [^`]+)`", table)]
    return found


def texts(page, language):
    return [block.text for block in blocks(ROOT / page) if block.language == language]
