"""benchhouse from Python: `connect` to query, `ingest` to land a file, `read` to parse one and store nothing."""

try:
    from warehouse.errors import BenchhouseError, InputError, StoreError
except ImportError as error:
    raise ImportError(
        "benchhouse needs its own package `warehouse`, which a module of that name beside your script hides. "
        "Rename that, or start Python with -P."
    ) from error

from benchhouse.api.connecting import connect
from benchhouse.api.ingesting import ingest
from benchhouse.api.reading import read
from benchhouse.api.torch_measurements import write_torch_measurements

__all__ = ["BenchhouseError", "InputError", "StoreError", "connect", "ingest", "read", "write_torch_measurements"]
