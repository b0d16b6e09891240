"""Finds readers through the entry point group `benchhouse.readers`."""

import importlib
import pkgutil
from functools import cache
from importlib.metadata import entry_points
from types import ModuleType

from warehouse.errors import InputError
from warehouse.readers.records import Reader
from warehouse.readers.source import Source

GROUP = "benchhouse.readers"


def _readers_in(target: Reader | ModuleType) -> list[Reader]:
    """An entry point names a Reader, or a package whose modules each have a `READER`."""
    if isinstance(target, Reader):
        return [target]
    modules = (importlib.import_module(f"{target.__name__}.{m.name}") for m in pkgutil.iter_modules(target.__path__))
    return [module.READER for module in modules if hasattr(module, "READER")]


@cache
def readers() -> dict[str, Reader]:
    return {reader.name: reader for point in entry_points(group=GROUP) for reader in _readers_in(point.load())}


def reader_named(name: str) -> Reader:
    if name not in readers():
        raise InputError(f"there is no format {name!r}", remedy=f"The formats are {', '.join(sorted(readers()))}.")
    return readers()[name]


def readers_for(source: Source, format: str | None = None) -> list[Reader]:
    """The named reader, or every one that recognises the source: one log can hold several formats."""
    candidates = [reader_named(format)] if format else list(readers().values())
    if source.is_folder:
        found = [reader for reader in candidates if reader.members and reader.members(source.path)]
    else:
        found = [reader for reader in candidates if format or reader.detect(source)]
    if not found:
        raise InputError(
            "no benchmark results found",
            source=source.name,
            remedy=f"The formats are {', '.join(sorted(readers()))}. For any other, write a `table` file.",
        )
    return found
