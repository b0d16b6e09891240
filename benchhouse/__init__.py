"""benchhouse from Python: `connect` to query, `ingest` to land a file, `read` to parse one and store nothing."""

from benchhouse.api.connecting import connect
from benchhouse.api.ingesting import ingest
from benchhouse.api.reading import read
from benchhouse.api.torch_measurements import write_torch_measurements
from warehouse.errors import BenchhouseError, InputError, StoreError

__all__ = ["BenchhouseError", "InputError", "StoreError", "connect", "ingest", "read", "write_torch_measurements"]
