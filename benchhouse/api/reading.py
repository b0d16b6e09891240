import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from warehouse.readers.in_memory import Reading


def read(
    path_or_text: str | os.PathLike[str],
    *,
    format: str | None = None,
    encoding: str | None = None,
    unit: str | None = None,
) -> "Reading":
    """Parses a file, a result folder or pasted text, and stores nothing.

    The result is a list with a dictionary for each benchmark. What was skipped is in its `diagnostics`, and a
    profile is in its `ops` and `spans`.
    """
    from warehouse.readers.in_memory import read_in_memory

    return read_in_memory(path_or_text, format, encoding, unit)
