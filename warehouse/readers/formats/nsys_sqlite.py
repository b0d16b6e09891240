"""The SQLite export of Nsight Systems: kernels and copies, the calls that launched them, and NVTX ranges."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from warehouse.errors import InputError
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.layers import layer_name, operator_name
from warehouse.readers.parsing.op_rows import kernel_category, launch_dims, left_out
from warehouse.readers.parsing.profile_csv import missing_column
from warehouse.readers.parsing.timeline import CONTAINER, NEVER, Site, Timeline
from warehouse.readers.records import Diagnostic, Facts, Reader, Record

_MAGIC = b"SQLite format 3\0"
_REMEDY = "Export it again with `nsys export --type sqlite`."
_KERNELS, _COPIES, _FILLS, _CALLS, _GRAPHS = (
    f"CUPTI_ACTIVITY_KIND_{kind}" for kind in ("KERNEL", "MEMCPY", "MEMSET", "RUNTIME", "GRAPH_TRACE")
)
_NVTX = "NVTX_EVENTS"
# Waits repeat the calls that wait. The others are the profiler's own time, and notes on how graphs were built.
_NO_WORK = re.compile(r".*(?:SYNCHRONIZATION|OVERHEAD)|CUDA_GRAPH(?:_NODE)?_EVENTS|CUDA_KERNEL_GRAPH.*")
# NVTX's push/pop and start/end ranges, and the same from NVTXT files.
_RANGE_TYPES = (59, 60, 70, 71)
_COPY_KINDS = {1: "Host-to-Device", 2: "Device-to-Host", 8: "Device-to-Device", 10: "Peer-to-Peer"}
_API_VERSION = re.compile(r"_v\d{4,}$")
_GRID = tuple(f"{part}{axis}" for part in ("grid", "block") for axis in "XYZ")


def detect(source: Source) -> bool:
    return next(source.blocks(len(_MAGIC)), b"") == _MAGIC


def read(source: Source) -> Iterator[Record]:
    with ExitStack() as stack:
        path = source.path
        with path.open("rb") as file:
            is_plain = file.read(len(_MAGIC)) == _MAGIC
        if not is_plain:
            path = Path(stack.enter_context(TemporaryDirectory()), "export.sqlite")
            with path.open("wb") as copy:
                copy.writelines(source.blocks())
        try:
            # Immutable, so that nothing is written beside the file.
            database = sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)
            export = _Export(stack.enter_context(closing(database)), source.name)
            export.add_host_events()
            export.add_gpu_events()
            unread = export.unread()
        except sqlite3.Error as error:
            raise InputError(f"the database cannot be read: {error}", source=source.name, remedy=_REMEDY) from None
    if graphs := unread.pop(_GRAPHS, 0):
        yield Diagnostic(f"launches of whole CUDA graphs left out: {graphs}. Record with --cuda-graph-trace=node")
    if not export.timeline.has("kernel", "collective"):
        yield Diagnostic("the capture has no CUDA kernel. Record with --trace=cuda,nvtx")
    yield from left_out(unread, "rows")
    yield Facts(device="cuda")
    yield from export.timeline.frames()


class _Export:
    def __init__(self, database: sqlite3.Connection, source: str) -> None:
        database.text_factory = lambda text: text.decode(errors="replace")
        self.timeline = Timeline()
        self._database = database
        self._source = source
        self._untimed: Counter[str] = Counter()
        listed = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        self._columns: dict[str, set[str]] = {}
        for table, column in database.execute(listed):
            self._columns.setdefault(table, set()).add(column)
        self._strings = dict(self._rows("StringIds", "id", "value"))

    def add_host_events(self) -> None:
        @lru_cache(maxsize=4096)
        def call(name_id: int) -> int:
            return self.timeline.site(Site("runtime", _API_VERSION.sub("", self._string(name_id)), "cpu"))

        ranges = self._rows(
            _NVTX, "start", "end", "globalTid", "eventType", "text", optional=("textId", "endGlobalTid")
        )
        for start, end, thread, kind, text, text_id, end_thread in ranges:
            # A range that ends on another thread encloses nothing.
            if kind in _RANGE_TYPES and thread is not None and end_thread in (None, thread):
                name = str(text or self._strings.get(text_id, ""))
                site = self.timeline.site(Site(CONTAINER, operator_name(name), layer=layer_name(name)))
                # One that was open when the capture stopped has no end.
                self._add(_NVTX, site, self._host_lane(thread), start, NEVER // 2 if end is None else end, None)
        for start, end, thread, launch, name in self._rows(
            _CALLS, "start", "end", "globalTid", "correlationId", "nameId"
        ):
            self._add(_CALLS, call(name), self._host_lane(thread or 0), start, end, _correlation(thread, launch))

    def add_gpu_events(self) -> None:
        labels = _COPY_KINDS | dict(self._rows("ENUM_CUDA_MEMCPY_OPER", "id", "label"))

        @lru_cache(maxsize=4096)
        def site(table: str, gpu: int, *described: Any) -> int:
            if table == _KERNELS:
                name, dims = self._string(described[0]), launch_dims(described[1:4], described[4:])
                return self.timeline.site(Site(kernel_category(name), name, f"cuda:{gpu}", dims))
            what = f"memcpy {labels.get(described[0], described[0])}" if described else "memset"
            return self.timeline.site(Site("transfer", f"[CUDA {what}]", f"cuda:{gpu}"))

        for table, columns in ((_KERNELS, ("demangledName", *_GRID)), (_COPIES, ("copyKind",)), (_FILLS, ())):
            rows = self._rows(table, "start", "end", "streamId", "globalPid", "correlationId", "deviceId", *columns)
            for start, end, stream, process, launch, *described in rows:
                lane = self.timeline.lane(None, stream, nests=False)
                self._add(table, site(table, *described), lane, start, end, _correlation(process, launch))

    def unread(self) -> Counter[str]:
        """How many timed rows each table has that were not read."""
        counts = self._untimed.copy()
        for table, columns in self._columns.items():
            is_read = table in (_KERNELS, _COPIES, _FILLS, _CALLS, _NVTX)
            if {"start", "end"} <= columns and not is_read and not _NO_WORK.fullmatch(table) and table.isidentifier():
                counts[table] = self._database.execute(f'SELECT count("end") FROM "{table}"').fetchone()[0]
        return counts

    def _add(self, table: str, site: int, lane: int, start: object, end: object, correlation: int | None) -> None:
        if isinstance(start, int) and isinstance(end, int) and start <= end:
            self.timeline.add(site, lane, start, end - start, correlation)
        else:
            self._untimed[f"{table} without a valid start and end"] += 1

    def _host_lane(self, global_thread: int) -> int:
        return self.timeline.lane(global_thread, global_thread & 0xFFFFFF, nests=True)

    def _string(self, string_id: int) -> str:
        if string_id not in self._strings:
            raise InputError(f"the table StringIds has no name {string_id}", source=self._source, remedy=_REMEDY)
        return str(self._strings[string_id])

    def _rows(self, table: str, *columns: str, optional: tuple[str, ...] = ()) -> Iterator[Any]:
        """An export leaves out the tables that would be empty."""
        if table not in self._columns:
            return iter(())
        for column in columns:
            if column not in self._columns[table]:
                raise missing_column(f"{table}.{column}", self._source, None, _REMEDY)
        chosen = (f'"{column}"' if column in self._columns[table] else "NULL" for column in (*columns, *optional))
        return self._database.execute(f"SELECT {', '.join(chosen)} FROM {table}")


def _correlation(global_id: int | None, launch: int | None) -> int | None:
    """Each process numbers its launches on its own. A global id has the process in the 24 bits above the thread."""
    return ((global_id or 0) >> 24 & 0xFFFFFF) << 32 | launch & 0xFFFFFFFF if launch else None


READER = Reader("nsys-sqlite", detect, read, backend="nsys", cues=("StringIds", "CUPTI_ACTIVITY_KIND_"))
