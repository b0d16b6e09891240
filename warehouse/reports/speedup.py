"""The speedup report: one implementation against another, case by case."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby

from warehouse.errors import InputError
from warehouse.reports.cases import commit_title
from warehouse.reports.document import Block, Bullets, Document, Heading, filled_columns
from warehouse.reports.text import cell_text, counted, quantity, ratio
from warehouse.rows import Row, Rows
from warehouse.store.database import Database

_PROPER_NAMES = {"pytorch": "PyTorch", "rust": "Rust"}
_SYSTEM_TAGS = {"cpu": "CPU", "arch": "architecture", "cores": "cores", "os": "OS", "device_name": "device"}
_SYSTEM_TAGS |= {"driver": "driver", "torch": "PyTorch version", "python": "Python"}
_IN_SUITE = "($1, $2, run_ids := $3::VARCHAR[]) WHERE suite = coalesce($4, suite)"


@dataclass(frozen=True)
class Speedups:
    """The rows of speedup, speedup_unpaired, speedup_summary and speedup_runs, and what to call the sides."""

    baseline: str
    contender: str
    pairs: Rows
    unpaired: Rows
    summary: Rows
    runs: Rows

    def name_of(self, side: str) -> str:
        return self.baseline if side == "baseline" else self.contender


def query_speedups(
    database: Database, baseline: str, contender: str, *, suite: str | None = None, run_ids: list[str] | None = None
) -> Speedups:
    if baseline == contender:
        raise InputError(
            f"both sides are {baseline!r}", remedy="`benchhouse compare` compares two runs of one backend."
        )
    arguments = baseline, contender, run_ids, suite
    runs = database.query(f"FROM speedup_runs{_IN_SUITE}", *arguments)
    if not runs:
        raise no_results(database, f"{baseline!r} or {contender!r}", suite)
    return Speedups(
        _PROPER_NAMES.get(baseline, baseline),
        _PROPER_NAMES.get(contender, contender),
        database.query(f"FROM speedup{_IN_SUITE}", *arguments),
        database.query(f"FROM speedup_unpaired{_IN_SUITE}", *arguments),
        database.query(f"FROM speedup_summary{_IN_SUITE}", *arguments),
        runs,
    )


def no_results(database: Database, wanted: str, suite: str | None) -> InputError:
    known = database.query(
        "SELECT DISTINCT suite, unnest([implementation, backend]) AS name FROM runs"
        " WHERE status = 'ok' AND result_count > 0 ORDER BY ALL"
    )
    suites = groupby(known, lambda row: row["suite"])
    listing = "; ".join(f"{', '.join(row['name'] for row in rows)} (suite {name})" for name, rows in suites)
    return InputError(
        f"no ok run of {wanted} has results" + (f" in the suite {suite!r}" if suite else ""),
        remedy=f"Name two of: {listing}." if known else "Land some with `benchhouse run` or `benchhouse ingest`.",
    )


def speedup_document(speedups: Speedups) -> Document:
    document = Document([Heading(f"{speedups.contender} against {speedups.baseline}", 1)])
    document.add(f"Generated {cell_text(datetime.now(UTC))} UTC.", Heading("System information"), _systems(speedups))
    totals = []
    for place, title in _section_titles(speedups.runs).items():
        document.add(Heading(title))
        for benchmark, pairs in groupby(_at(place, speedups.pairs), lambda pair: pair["benchmark"]):
            document.add(Heading(benchmark, 3), *_pair_table(speedups, list(pairs)))
        if unpaired := _at(place, speedups.unpaired):
            document.add(Heading("Without a partner", 3), _unpaired_table(speedups, unpaired))
        totals.append(f"{title}: {_total(speedups, _at(place, speedups.summary))}")
    devices = set(speedups.runs.column("device"))
    totals += ["GPU: no results."] if devices == {"cpu"} else [] if "cpu" in devices else ["CPU: no results."]
    document.add(Heading("Summary"), Bullets(totals), Heading("Method"), Bullets(list(_method(speedups))))
    return document


def _place(row: Row) -> tuple[str, str, str]:
    return row["suite"], row["host"], row["device"]


def _at(place: tuple[str, str, str], rows: Rows) -> list[Row]:
    return [row for row in rows if _place(row) == place]


def _section_titles(runs: Rows) -> dict[tuple[str, str, str], str]:
    varying = [field for field in ("suite", "host") if len(set(runs.column(field))) > 1]
    titles = {}
    for run in runs:
        device = run["device"]
        kind = "CPU" if device == "cpu" else f"GPU ({device})" if device in ("cuda", "rocm", "metal") else device
        titles[_place(run)] = ", ".join([kind, *(f"{field} {run[field]}" for field in varying)])
    return titles


def _systems(speedups: Speedups) -> Bullets:
    """What all runs have in common, then each run with the rest."""
    facts = [_system(run) for run in speedups.runs]
    shared = {key: value for key, value in facts[0].items() if all(other.get(key) == value for other in facts)}
    lines = [f"{key}: {value}" for key, value in shared.items()]
    for run, about in zip(speedups.runs, facts, strict=True):
        own = [f"{key} {value}" for key, value in about.items() if key not in shared]
        own += ["the machine was busy"] if run["tags"].get("busy") == "true" else []
        origin = f"from {run['source']}" if run["trigger"] == "ingest" else f"at {cell_text(run['started_at'])} UTC"
        lines.append("; ".join([f"{_who(run)}: run {run['run_id']} {origin}", *own]))
    return Bullets(lines)


def _system(run: Row) -> dict[str, str]:
    """What was measured, on what, and with which tools. `benchhouse runs` has the other tags."""
    tags = run["tags"]
    tools = [
        key for key in tags if key.endswith("_version") and key not in ("benchhouse_version", "json_schema_version")
    ]
    facts = {
        "suite": run["suite"],
        "host": run["host"],
        "commit": commit_title(run),
        **{title: tags.get(key) for key, title in _SYSTEM_TAGS.items()},
        **{(tool := key.removesuffix("_version")): tags[key].removeprefix(f"{tool} ") for key in tools},
        **run["matrix"],
    }
    return {key: value for key, value in facts.items() if value and value not in ("unknown", run["device"])}


def _who(run: Row) -> str:
    return f"{_PROPER_NAMES.get(run['backend'], run['backend'])} on {run['device']}"


def _pair_table(speedups: Speedups, pairs: Sequence[Row]) -> Iterator[Block]:
    """Names and backends get columns only where the heading and the size do not say enough."""
    needs_names = any(pair["matched_by"] != "name" or pair["shares_partner"] for pair in pairs)
    columns = [("size", [pair["size"] for pair in pairs]), ("params", [cell_text(pair["params"]) for pair in pairs])]
    for side in ("baseline", "contender"):
        if len(set(speedups.pairs.column(f"{side}_backend"))) > 1:
            columns.append((f"{speedups.name_of(side)} backend", [pair[f"{side}_backend"] for pair in pairs]))
        if needs_names:
            columns.append((f"{speedups.name_of(side)} name", [pair[f"{side}_name"] for pair in pairs]))
    yield filled_columns(
        *columns,
        (speedups.baseline, [quantity(pair["baseline_s"], "s") for pair in pairs]),
        (speedups.contender, [quantity(pair["contender_s"], "s") for pair in pairs]),
        ("speedup", [ratio(pair["speedup"]) for pair in pairs]),
        ("95% interval", [_interval(pair) for pair in pairs]),
        ("faster", [_winner(speedups, pair) for pair in pairs]),
    )
    if any(pair["shares_partner"] for pair in pairs):
        yield "Several cases fall on one name and size here. Each pair is shown, and counts in the summary."


def _unpaired_table(speedups: Speedups, cases: Sequence[Row]) -> Rows:
    return filled_columns(
        ("side", [speedups.name_of(case["side"]) for case in cases]),
        ("name", [case["name"] for case in cases]),
        ("size", [case["size"] for case in cases]),
        ("params", [cell_text(case["params"]) for case in cases]),
        ("value", [quantity(case["value"], case["unit"]) for case in cases]),
        ("why", [case["reason"] for case in cases]),
    )


def _interval(row: Row) -> str:
    return "" if row["speedup_low"] is None else f"{ratio(row['speedup_low'])} to {ratio(row['speedup_high'])}"


def _winner(speedups: Speedups, pair: Row) -> str:
    if pair["verdict"] == "faster":
        return f"{speedups.contender} {pair['speedup']:.1f}x"
    if pair["verdict"] == "slower":
        return f"{speedups.baseline} {1 / pair['speedup']:.1f}x"
    return "no clear difference"


def _total(speedups: Speedups, summary: Sequence[Row]) -> str:
    if not summary:
        return "no case found a partner."
    [total] = summary
    interval = f" (95% interval {_interval(total)})" if _interval(total) else ""
    return (
        f"geometric mean speedup {ratio(total['speedup'])}x{interval} over {counted(total['pairs'], 'pair')}. "
        f"{speedups.contender} is faster in {total['faster']}/{total['pairs']}, "
        f"{speedups.baseline} in {total['slower']}"
        + (f", with no clear difference in {total['unsure']}." if total["unsure"] else ".")
    )


def _method(speedups: Speedups) -> Iterable[str]:
    yield (
        f"Speedup is the time of {speedups.baseline} over that of {speedups.contender}: "
        f"above 1, {speedups.contender} is faster."
    )
    yield from dict.fromkeys(f"{_who(run)}: {_estimate(run)}" for run in speedups.runs)
    if any(speedups.runs.column("has_rates")):
        yield "A rate, such as tokens a second, is shown as the time for one unit."
    if speedups.pairs:
        yield "A side is faster if the times are over 5% apart and the intervals that exist do not cover the gap."
    if any(speedups.pairs.column("speedup_low")):
        yield "Intervals cover the noise within these runs, not the noise from one run to the next."
    if "no such name" in speedups.unpaired.column("reason"):
        yield "To pair two names for the same work, list them under [aliases] in benchhouse.toml."


def _estimate(run: Row) -> str:
    estimators = " or ".join(name.replace("_", " ") for name in run["estimators"]).replace("reported", "figure given")
    fewest, most = run["fewest_samples"], run["most_samples"]
    samples = f" of {f'{fewest} to ' if fewest != most else ''}{counted(most, 'sample')}" if most else ""
    missing = "" if run["all_have_intervals"] else ", with no interval"
    missing += " for some cases" if missing and run["some_have_intervals"] else ""
    return f"each value is the {estimators}{samples}{missing}."
