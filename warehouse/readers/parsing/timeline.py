"""Turns a profiler's timed events into ops, each with its self time, its layer path and the op that launched it.

Events come in any order, so all of them are needed at once. What they have in common is kept once, as a site, which
leaves a few numbers an event in memory.
"""

from array import array
from collections.abc import Callable, Hashable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from warehouse.decoding import storable
from warehouse.readers.records import Frame

if TYPE_CHECKING:
    import polars as pl

ROWS_A_FRAME = 100_000
# The category of what is not stored: ranges and Python frames. Their time is not the self time of an op around them.
CONTAINER = "container"
# Later than any event ends.
NEVER = 2**63 - 1

_EVENTS_AT_ONCE = 20_000


class Site(NamedTuple):
    """What the calls of one op have in common. All fields but `layer` are columns of `ops`.

    `layer` is what the event adds to the path of those that start inside it. A `layer_path` or `names` given here goes
    before the one found by nesting. A container with an `op` counts as the launcher of what is launched inside it.
    """

    category: str
    op: str | None = None
    device: str | None = None
    dims: str | None = None
    dtypes: str | None = None
    strides: str | None = None
    kernel: str | None = None
    names: str | None = None
    layer_path: str | None = None
    layer: str | None = None


class Timeline:
    """Events by lane. A lane is a host thread, whose events nest, or a device's stream, whose events do not.

    An event of a stream takes its path and its launcher from the host event that has the same `correlation`.
    """

    def __init__(self) -> None:
        self.sites: dict[Site, int] = {}
        self._lanes: dict[tuple[Hashable, int | None, bool], int] = {}
        self._waiting: list[tuple[int, int, int, int, int | None]] = []
        self._events: list[pl.DataFrame] = []

    def site(self, site: Site) -> int:
        return self.sites.setdefault(site, len(self.sites))

    def lane(self, key: Hashable, thread: int | None, *, nests: bool) -> int:
        """`key` tells apart the lanes with one thread number, such as those of two processes."""
        return self._lanes.setdefault((key, thread, nests), len(self._lanes))

    def add(self, site: int, lane: int, start_ns: int, duration_ns: int, correlation: int | None = None) -> None:
        self._waiting.append((site, lane, start_ns, duration_ns, correlation))
        if len(self._waiting) == _EVENTS_AT_ONCE:
            self._pack()

    def extend(self, events: "pl.DataFrame") -> None:
        """Adds many at once. The columns are `add`'s arguments, in that order."""
        self._pack()
        self._events.append(events.rename(dict(zip(events.columns, _schema(), strict=True))).cast(_schema()))

    def has(self, *categories: str) -> bool:
        return any(site.category in categories for site in self.sites)

    def frames(self, finished: Callable[[Site], Site] = lambda site: site) -> Iterator[Frame]:
        """The ops in order of time. `finished` adds to a site what was known only after the last event."""
        # Listing the formats must not import Polars.
        import polars as pl

        described = [[field and storable(field) for field in finished(site)] for site in self.sites]
        if not described:
            return
        sites = pl.DataFrame(described, dict.fromkeys(Site._fields, pl.String), orient="row")
        events, paths = self._placed(sites)
        sites = sites.drop("layer").cast(pl.Categorical)
        threads = pl.Series([thread for _, thread, _ in self._lanes], dtype=pl.Int64)
        for part in events.iter_slices(ROWS_A_FRAME):
            ops = sites[part["site"]].with_columns(
                names=pl.coalesce("names", sites["op"].gather(part["launcher"])),
                layer_path=pl.coalesce("layer_path", paths.gather(part["path"])),
                code_path="kernel",
                usec=part["self_ns"] / 1000,
                start_ns=part["start"],
                duration_ns=part["duration"],
                thread=threads.gather(part["lane"]),
            )
            yield Frame("ops", ops)

    def _pack(self) -> None:
        import polars as pl

        if self._waiting or not self._events:
            self._events.append(pl.DataFrame(self._waiting, _schema(), orient="row"))
            self._waiting = []

    def _placed(self, sites: "pl.DataFrame") -> tuple["pl.DataFrame", "pl.Series"]:
        """The events that are stored, with `self_ns`, `launcher` and `path`; and the paths that `path` numbers."""
        import polars as pl

        self._pack()
        events, self._events = pl.concat(self._events), []
        nests = pl.Series([nests for *_, nests in self._lanes]).gather(events["lane"])
        nested, on_device = events.filter(nests), events.filter(~nests)
        del events
        nested = nested.sort("lane", "start", "duration", descending=[False, False, True], maintain_order=True)
        is_launcher = sites["category"].is_in(["host", CONTAINER]) & sites["op"].is_not_null()
        columns, paths = _nesting(nested, is_launcher.to_list(), sites["layer"].to_list())
        nested = nested.with_columns(
            # Children that overlap each other can add up to more than their parent.
            self_ns=pl.Series(columns.self_ns, dtype=pl.Int64).clip(0),
            launcher=pl.Series(columns.launchers, dtype=pl.Int32).cast(pl.UInt32, strict=False),
            path=pl.Series(columns.paths, dtype=pl.UInt32),
        )
        del columns
        launches = (
            nested.filter(pl.col("correlation").is_not_null())
            .select("correlation", "launcher", "path")
            .unique("correlation", keep="first")
        )
        on_device = on_device.join(launches, "correlation", "left", maintain_order="left")
        is_stored = pl.lit(sites["category"] != CONTAINER).gather(pl.col("site"))
        nested = nested.drop("launcher", "correlation").filter(is_stored)
        on_device = on_device.drop("correlation").with_columns(self_ns="duration")
        stored = pl.concat([nested, on_device], how="diagonal", rechunk=True)
        del nested, on_device, launches
        stored = stored.sort("start", maintain_order=True)
        return stored, pl.Series(paths, dtype=pl.Categorical)


def _schema() -> "pl.Schema":
    import polars as pl

    return pl.Schema(
        {"site": pl.UInt32, "lane": pl.UInt32, "start": pl.Int64, "duration": pl.Int64, "correlation": pl.Int64}
    )


class _Nesting(NamedTuple):
    """For each event: its self time, the site of the innermost op around it (-1 for none), and its path's number."""

    self_ns: "array[int]"
    launchers: "array[int]"
    paths: "array[int]"


def _nesting(
    events: "pl.DataFrame", is_launcher: list[bool], layers: list[str | None]
) -> tuple[_Nesting, list[str | None]]:
    """Walks events that are sorted by lane, then start, then longest first. Also gives the paths that it numbered.

    An event's parent is the innermost earlier one of its lane that wholly contains it. Its layers are the ranges
    that are open at its start, since a range that hooks open and close need not nest with Python's frames.
    """
    own, launchers, paths = found = _Nesting(array("q"), array("i"), array("I"))
    numbers: dict[str | None, int] = {None: 0}
    # The open events, outermost first: row, end, and the site of the innermost op so far.
    stack: list[tuple[int, int, int]] = []
    # The open ranges, outermost first: end and name.
    ranges: list[tuple[int, str]] = []
    current_lane, path, path_ends = None, 0, NEVER
    slices = events.select("lane", "start", "duration", "site").iter_slices(ROWS_A_FRAME)
    for row, (lane, start, duration, site) in enumerate(chain.from_iterable(part.iter_rows() for part in slices)):
        if lane != current_lane:
            current_lane, stack, ranges, path, path_ends = lane, [], [], 0, NEVER
        end = start + duration
        while stack and (stack[-1][1] < end or stack[-1][1] <= start):
            stack.pop()
        launcher = -1
        if stack:
            parent, _, launcher = stack[-1]
            own[parent] -= duration
        stack.append((row, end, site if is_launcher[site] else launcher))
        if start >= path_ends:
            ranges = [open_range for open_range in ranges if open_range[0] > start]
            path = numbers.setdefault("/".join([name for _, name in ranges]) or None, len(numbers))
            path_ends = min(ranges)[0] if ranges else NEVER
        own.append(duration)
        launchers.append(launcher)
        paths.append(path)
        if layer := layers[site]:
            ranges.append((end, layer))
            # Makes the next event work out its path.
            path_ends = start
    return found, list(numbers)
