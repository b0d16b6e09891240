"""A Jupyter notebook as its reader sees it. In the file, every line of output is a quoted JSON string."""

import json
import re
from collections.abc import Iterator
from typing import Any

# Jupyter writes the cells first, Colab the version, Kaggle the metadata.
_START = re.compile(
    r'\s*\{\s*"(?:cells"\s*:\s*\[\s*\{|nbformat(?:_minor)?"'
    r'|metadata"\s*:\s*\{\s*"(?:kernelspec|language_info|colab|kaggle|accelerator)")'
)


def starts_notebook(text: str) -> bool:
    return bool(_START.match(text))


def shown_text(notebook: str) -> str:
    """Text cells, shell commands and outputs, in order. Raises ValueError if the notebook is damaged."""
    try:
        return "".join(_ended("".join(_parts(cell))) for cell in json.loads(notebook)["cells"])
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(error) from None


def _parts(cell: dict[str, Any]) -> Iterator[str]:
    source = "".join(cell.get("source", ()))
    if cell.get("cell_type") != "code":
        yield source
        return
    # A command can name a model's path, which makes the input private as it would a terminal's log.
    yield from (f"{line}\n" for line in source.splitlines() if line.lstrip().startswith("!"))
    # A stream arrives in pieces that may end within a line, with pieces of the other stream between them.
    unended: dict[str, str] = {}
    for output in cell.get("outputs", ()):
        if stream := output.get("name"):
            lines, line_end, unended[stream] = (unended.get(stream, "") + "".join(output["text"])).rpartition("\n")
            yield lines + line_end
        else:
            yield _ended("".join(output.get("data", {}).get("text/plain", ())))
    yield from map(_ended, unended.values())


def _ended(text: str) -> str:
    return f"{text}\n" if text and not text.endswith("\n") else text
