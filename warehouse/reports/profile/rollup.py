"""Where a run's time goes, by group of ops."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from warehouse.errors import InputError
from warehouse.reports.document import Block, Code, Document
from warehouse.reports.profile.choice import Choice, Side, prepare_raw_ops
from warehouse.reports.profile.tables import (
    CATEGORY_TITLES,
    DIMS,
    DTYPES,
    LAYER,
    OP,
    Column,
    Style,
    by_category,
    device_banner,
    number,
    present,
    run_title,
    two_places,
    without,
)
from warehouse.rows import Row, Rows
from warehouse.store.database import Database


class Grain(StrEnum):
    SHAPE = "shape"
    OP = "op"
    LAYER = "layer"
    DTYPE = "dtype"
    KERNEL = "kernel"
    FUNCTION = "function"


class Sort(StrEnum):
    TOT_USEC = "tot-usec"
    OP = "op"
    DIMS = "dims"
    DTYPES = "dtypes"
    LAYER = "layer"
    COUNT = "count"
    MAX_USEC = "max-usec"
    AVG_USEC = "avg-usec"
    MAX_CYCLES = "max-cycles"
    AVG_CYCLES = "avg-cycles"
    MAX_PMU = "max-pmu"
    AVG_PMU = "avg-pmu"
    P50_USEC = "p50-usec"
    P95_USEC = "p95-usec"
    P99_USEC = "p99-usec"


_ASCENDING = (Sort.OP, Sort.DIMS, Sort.DTYPES, Sort.LAYER)
_PERCENTILES = (Sort.P50_USEC, Sort.P95_USEC, Sort.P99_USEC)


@dataclass(frozen=True)
class Grouping:
    grain: Grain = Grain.SHAPE
    sort: Sort = Sort.TOT_USEC
    by_device: bool = False
    stats: bool = False
    pmu_index: int | None = None
    pmu_name: str | None = None

    @property
    def with_percentiles(self) -> bool:
        return self.stats or self.sort in _PERCENTILES


def roll_up(database: Database, side: Side, choice: Choice, grouping: Grouping) -> Rows:
    """Every group, batches included, in the order asked for."""
    how = (grouping.grain.value, grouping.by_device, grouping.pmu_index)
    if choice.needs_raw_ops or grouping.with_percentiles or grouping.grain is Grain.LAYER:
        prepare_raw_ops(database, side.run_ids, choice)
        groups = database.query(
            "WITH summed AS (FROM summed_ops($1, $2, $3, $4, $5, $6 = 'layer', $9)) "
            "FROM grouped_totals('summed', $6, $7, $8::BIGINT)",
            side.run_ids,
            *choice.parameters,
            *how,
            grouping.with_percentiles,
        )
    else:
        groups = database.query(
            "WITH landed AS (FROM landed_totals($1, $2)) FROM grouped_totals('landed', $3, $4, $5::BIGINT)",
            side.run_ids,
            choice.devices,
            *how,
        )
    if grouping.pmu_index is not None and any(groups.column("is_op")) and set(groups.column("max_pmu")) == {None}:
        raise InputError(
            f"these ops have no PMU counter {grouping.pmu_index}",
            source=side.name,
            remedy="GGML_HEXAGON_PROFILE=2 records eight counters, 0 to 7.",
        )
    key = groups.columns.index(grouping.sort.replace("-", "_"))
    path = groups.columns.index("layer_path")
    by_path = sorted(groups.values, key=lambda row: row[path] or "") if grouping.sort is Sort.LAYER else groups.values
    known = sorted(
        (row for row in by_path if row[key] is not None),
        key=lambda row: row[key],
        reverse=grouping.sort not in _ASCENDING,
    )
    return Rows(groups.columns, known + [row for row in by_path if row[key] is None])


def rollup_rows(groups: Rows, top: int | None) -> Rows:
    """The rollup as rows. Programs add these up, so batches and overheads are there only if no op is."""
    rows = [row for row in groups if row["is_op"]] or list(groups)
    return without(("is_op",), groups, rows[:top])


def rollup_document(groups: Rows, side: Side, grouping: Grouping, style: Style) -> Document:
    document = Document()
    for run in side.runs:
        rows = [row for row in groups if row["run_id"] == run["run_id"]]
        if rows and len(side.runs) > 1:
            document.add(style.heading(run_title(run)))
        for device in sorted({row["device"] for row in rows}, key=str):
            if device:
                document.add(Code(device_banner(device)))
            document.add(*_sections([row for row in rows if row["device"] == device], grouping, style))
    return document


def _sections(rows: Sequence[Row], grouping: Grouping, style: Style) -> Iterator[Block]:
    order = f"sorted by {grouping.sort}"
    for category, section in by_category(rows).items():
        shown = section[: style.top]
        if category == "op":
            yield style.heading(f"Profile Report (Top {style.top} Ops {order})")
        elif category == "batch":
            yield style.heading(f"Batches, which contain the ops (Top {style.top} {order})")
        else:
            yield style.heading(f"{CATEGORY_TITLES.get(category, category)} (Top {style.top} {order})")
        yield style.table(present(_columns(section, grouping, style), shown), shown)


def _columns(rows: Sequence[Row], grouping: Grouping, style: Style) -> list[Column]:
    columns = [LAYER, OP, DIMS, DTYPES]
    shapes = {(row["op"], row["dims"], row["dtypes"], row["layer_path"]) for row in rows}
    if grouping.grain is Grain.KERNEL or len(shapes) < len(rows):
        columns.append(Column("kernel", "Kernel"))
    if grouping.pmu_index is not None:
        counter = Column("max_pmu", f"Max {grouping.pmu_name or f'#{grouping.pmu_index}'}", number, "n/a")
        columns += [counter, replace(counter, field="avg_pmu", header=f"Avg{counter.header[3:]}", show=two_places)]
    columns += [
        Column("tot_usec", "Tot usec", two_places),
        Column("avg_usec", "Avg usec", two_places),
        Column("avg_cycles", "Avg Cycles", two_places),
        Column("max_usec", "Max usec", number),
        Column("max_cycles", "Max Cycles", number),
        Column("count", "Count", number),
    ]
    if grouping.stats or style.with_shares or grouping.grain is not Grain.SHAPE:
        columns.append(Column("share_pct", "Share %", two_places, name="share"))
    return columns + [Column(f"p{rank}_usec", f"P{rank} usec", two_places) for rank in (50, 95, 99)]
