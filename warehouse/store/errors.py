"""How the store's failures reach the user."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from deltalake.exceptions import DeltaError

from warehouse.decoding import without_escapes
from warehouse.errors import StoreError
from warehouse.home import S3


class DamageError(StoreError):
    """A file of the warehouse is missing, or is not as it was written."""

    exit_code = 1

    def __init__(self, cause: str, *, source: str, remedy: str = "") -> None:
        remedy = remedy or "`benchhouse check` names the damage, and `benchhouse check --repair` mends what it can."
        super().__init__(cause, source=source, remedy=remedy)


def gist(error: BaseException) -> str:
    if isinstance(error, DeltaError | OSError):
        # deltalake draws its chain of causes over several lines, in colour.
        return re.sub(r"\s*\n\s*", ": ", without_escapes(str(error)).replace("↳", "").strip())[:500]
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def explaining(verb: str, home: str) -> Iterator[None]:
    """Turns a failure of the disk or the bucket into "cannot <verb> the warehouse"."""
    try:
        yield
    except (OSError, DeltaError) as error:
        remedy = (
            "Check the bucket, and the AWS_* variables that give the endpoint and the credentials."
            if home.startswith(S3)
            else "Check the folder's permissions and that its disk has room, then try again."
        )
        raise StoreError(f"cannot {verb} the warehouse: {gist(error)}", source=home, remedy=remedy) from error
