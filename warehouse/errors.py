"""Errors that a user can act on. The command line prints them without a traceback."""


class BenchhouseError(Exception):
    """Says where, what went wrong and what to do about it."""

    exit_code = 2

    def __init__(self, cause: str, *, remedy: str = "", source: str = "", line: int | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.remedy = remedy
        self.source = source
        self.line = line

    def __str__(self) -> str:
        place = f"{self.source}:{self.line}" if self.source and self.line else self.source
        text = f"{place}: {self.cause}" if place else self.cause
        return f"{text}\n  {self.remedy}" if self.remedy else text


class InputError(BenchhouseError):
    """A file, flag, selector or query that cannot be used as given."""


class StoreError(BenchhouseError):
    """The warehouse cannot be opened or written."""


class RunError(BenchhouseError):
    """A benchmark could not be built, placed or measured."""

    exit_code = 1


class ServerError(RunError):
    """The Prefect server cannot be reached."""
