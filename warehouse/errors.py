"""Errors that a user can act on. The command line prints them without a traceback."""


def located(source: str, line: int | None, message: str) -> str:
    place = f"{source}:{line}" if source and line else source
    return f"{place}: {message}" if place else message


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
        from warehouse.masking import masked

        text = located(self.source, self.line, self.cause)
        return masked(f"{text}\n  {self.remedy}" if self.remedy else text)


class InputError(BenchhouseError):
    """A file, flag, selector or query that cannot be used as given."""


class StoreError(BenchhouseError):
    """The warehouse cannot be opened or written."""


class RunError(BenchhouseError):
    """A benchmark could not be built, placed or measured."""

    exit_code = 1


class ServerError(RunError):
    """The Prefect server cannot be reached."""
