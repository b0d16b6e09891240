import os


def read(path_or_text: str | os.PathLike[str], *, format: str | None = None) -> object:
    """Parses a file, a folder or pasted text, and stores nothing."""
    raise NotImplementedError
