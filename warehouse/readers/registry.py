"""Finds readers through the entry point group `benchhouse.readers`, and the readers that an input needs."""

import importlib
import logging
import pkgutil
from collections.abc import Sequence
from functools import cache
from importlib.metadata import entry_points
from types import ModuleType

from warehouse.decoding import ENCODING_REMEDY, UNDECODABLE
from warehouse.errors import InputError
from warehouse.readers.input.compression import archive_kind
from warehouse.readers.input.source import Source
from warehouse.readers.parsing import crashes
from warehouse.readers.records import Reader

GROUP = "benchhouse.readers"
BUILT_IN = "built-in"

# llama.cpp's stderr and llama-bench's command line name the model's path, with or without a result beside them.
_PRIVATE_SIGNS = ("llama_model_load", "llama-bench -", "llama-bench.exe")
_READ_FROM_A_FILE = {
    "Time (mean": "Run hyperfine with --export-json FILE, and pass that file.",
    "Name (time in": "Run pytest with --benchmark-json=FILE, and pass that file.",
    "Mean +- std dev": "Run pyperf with -o FILE, and pass that file.",
}

_log = logging.getLogger(__name__)


def _readers_in(target: Reader | ModuleType) -> list[Reader]:
    """An entry point names a Reader, a module with a `READER`, or a package of such modules."""
    if isinstance(reader := getattr(target, "READER", target), Reader):
        return [reader]
    if not isinstance(target, ModuleType) or not hasattr(target, "__path__"):
        raise TypeError("it is no Reader and has no READER")
    modules = (importlib.import_module(f"{target.__name__}.{m.name}") for m in pkgutil.iter_modules(target.__path__))
    return [module.READER for module in modules if hasattr(module, "READER")]


@cache
def readers() -> dict[str, Reader]:
    """All readers by name. A plug-in replaces the built-in reader of its name."""
    found: dict[str, Reader] = {}
    for point in sorted(entry_points(group=GROUP), key=lambda point: (point.name != BUILT_IN, point.name)):
        try:
            found |= {reader.name: reader for reader in _readers_in(point.load())}
        except (Exception, SystemExit) as error:
            _log.warning("warning: the reader plug-in %s is left out, since it does not load: %r", point.name, error)
    return found


def reader_named(name: str) -> Reader:
    if name not in readers():
        raise InputError(f"there is no format {name!r}", remedy=f"The formats are {', '.join(sorted(readers()))}.")
    return readers()[name]


def search_for_cues(source: Source) -> None:
    """Makes the one pass over a file that tells which formats it may hold. The source remembers what was found."""
    source.mentions(*_PRIVATE_SIGNS, *crashes.CUES, *(cue for reader in readers().values() for cue in reader.cues))


def readers_for(source: Source, format: str | None = None) -> list[Reader]:
    """The named reader, or every one that recognises the source: one log can hold several formats."""
    candidates = [reader_named(format)] if format else list(readers().values())
    source.named_format = format
    if format and not source.is_folder:
        return candidates
    if not source.is_folder:
        search_for_cues(source)
    found, refusal = [], None
    for reader in candidates:
        try:
            if _recognises(reader, source):
                found.append(reader)
        except InputError as error:
            # A limit of one format says nothing against another: a trace may be one line of gigabytes.
            refusal = refusal or error
    if not found:
        raise refusal or _unrecognised(source)
    return [reader for reader in found if reader.exclusive] or found


def holds_private(source: Source, chosen: Sequence[Reader] = ()) -> bool:
    """Whether the source holds a private format, whichever readers were chosen for it."""
    if any(reader.private for reader in chosen):
        return True
    private = [reader for reader in readers().values() if reader.private]
    try:
        if not source.is_folder:
            source.mentions(*_PRIVATE_SIGNS, *(cue for reader in private for cue in reader.cues))
            if source.mentions(*_PRIVATE_SIGNS):
                return True
        return any(_recognises(reader, source) for reader in private)
    except InputError:
        return True


def _recognises(reader: Reader, source: Source) -> bool:
    try:
        if source.is_folder:
            return bool(reader.members and reader.members(source.path))
        return (not reader.cues or source.mentions(*reader.cues)) and reader.detect(source)
    except InputError:
        raise
    except Exception as error:
        _log.warning("warning: %s: the %s reader is left out, since it failed: %r", source.name, reader.name, error)
        return False


def _unrecognised(source: Source) -> InputError:
    if source.is_folder:
        folder_formats = ", ".join(sorted(name for name, reader in readers().items() if reader.members))
        cause = f"this is a folder, and no result folder of {folder_formats}"
        remedy = f"Name the files in it instead, such as {source.name.rstrip('/')}/*"
    elif (kind := archive_kind(next(source.blocks(512), b""))) == "zip":
        cause, remedy = "this is a zip archive or a workbook", "Unpack it, or save the sheet as CSV."
    elif kind == "tar":
        cause, remedy = "this is a tar archive", "Unpack it."
    elif advice := next((advice for sign, advice in _READ_FROM_A_FILE.items() if sign in source.head), None):
        cause, remedy = "no benchmark results found: this tool's console text leaves too much out", advice
    elif not kind and {"\0", UNDECODABLE} & set(next(source.text_blocks(512), "")):
        cause, remedy = f"no benchmark results found, and it is not {source.encoding or 'UTF-8'} text", ENCODING_REMEDY
    else:
        cause = "no benchmark results found" if source.head.strip() else "no benchmark results found: it is empty"
        remedy = (
            f"The formats are {', '.join(sorted(readers()))}. "
            "For any other, write a `table` file with the columns benchmark, value and unit."
        )
    return InputError(cause, source=source.name, remedy=remedy)
