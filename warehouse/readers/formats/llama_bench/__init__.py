"""llama.cpp's llama-bench, in markdown, JSON, JSON lines, CSV and SQL. Nothing private leaves this package."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from warehouse.readers.formats.llama_bench import markdown
from warehouse.readers.formats.llama_bench.cases import Printed, case_of
from warehouse.readers.formats.llama_bench.privacy import Withholder
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.delimited import Row, delimited_rows, has_header
from warehouse.readers.parsing.embedded_json import JsonObject, json_objects
from warehouse.readers.parsing.fields import moment, or_diagnostic
from warehouse.readers.parsing.sql_inserts import inserted_rows
from warehouse.readers.records import Case, Diagnostic, Facts, Reader, Record

_FIELDS = ("avg_ts", "model_filename", "cpu_info")
_CUES = (*_FIELDS, "AVG_TS", "Avg_Ts", "Avg_ts")
_SPEED_FIELD = re.compile(r"\bavg_ts\b", re.IGNORECASE)
_BETWEEN_CELLS = '","'
_PROGRESS = "llama-bench: benchmark"


def detect(source: Source) -> bool:
    return source.mentions(_PROGRESS) or _is_structured(source) or markdown.detect(source)


def _is_structured(source: Source) -> bool:
    # Output that ends before its first speed has still printed private fields.
    if source.mentions("cpu_info") and source.mentions("build_number"):
        return True
    return source.mentions(*_CUES) and any(_SPEED_FIELD.search(line) for line in source.lines_with(_CUES))


def _is_header(names: Sequence[str]) -> bool:
    return "avg_ts" in names and not any("(" in name for name in names)


def _from_json(source: Source) -> Iterator[Printed | Diagnostic]:
    for found in json_objects(source, (*_FIELDS, "build_commit"), near=_CUES):
        yield from _results_in(found.value, found.line) if isinstance(found, JsonObject) else [found]


def _results_in(value: object, line: int) -> Iterator[Printed]:
    """Scripts wrap the results in objects of their own."""
    if isinstance(value, dict) and ("avg_ts" in value or "model_filename" in value):
        yield Printed(value, line)
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _results_in(item, line)


def _from_csv(source: Source) -> Iterator[Printed | Diagnostic]:
    if has_header(source, _is_header, _CUES):
        # As printed, every row has quotes to find it by. Saved from a spreadsheet, none need have.
        near = (*_CUES, _BETWEEN_CELLS) if source.mentions(_BETWEEN_CELLS) else ()
        yield from map(_printed, delimited_rows(source, _is_header, near))


def _from_sql(source: Source) -> Iterator[Printed | Diagnostic]:
    return map(_printed, inserted_rows(source, "avg_ts"))


def _printed(row: Row | Diagnostic) -> Printed | Diagnostic:
    return Printed(row.by_lower_name, row.line) if isinstance(row, Row) else row


def read(source: Source) -> Iterator[Record]:
    withholder = Withholder()
    cases: list[Case] = []
    # With -oe, one log has each measurement in two forms. The richer comes first here.
    taken: Counter[object] = Counter()
    for form in (*((_from_json, _from_csv, _from_sql) if _is_structured(source) else ()), markdown.read):
        unmatched = taken.copy()
        for printed in form(source):
            if isinstance(printed, Diagnostic):
                yield printed
                continue
            for record in or_diagnostic(partial(case_of, printed, withholder), "llama-bench result", printed.line):
                if not isinstance(record, Case):
                    yield record
                elif unmatched[measurement := _measurement(record)]:
                    unmatched[measurement] -= 1
                else:
                    taken[measurement] += 1
                    cases.append(record)
    yield _facts(cases)
    yield from _apart_by_backends(sorted(cases, key=lambda case: case.line or 0))


def _measurement(case: Case) -> object:
    speed = case.metrics[0]
    return case.benchmark, case.params.get("model_type"), f"{speed.value:.2f}", f"{speed.stddev or 0:.2f}"


def _facts(cases: Sequence[Case]) -> Facts:
    builds = {case.tags.get("build") for case in cases}
    commit = str(builds.pop() or "") if len(builds) == 1 else ""
    times = [time for case in cases if (time := moment(case.tags.get("test_time")))]
    return Facts(commit=commit if re.fullmatch(r"[0-9a-f]{6,64}", commit) else None, time=min(times, default=None))


def _apart_by_backends(cases: Sequence[Case]) -> Iterator[Case]:
    """Builds for one kind of device, such as CPU and BLAS, are told apart where an input has both."""
    spellings = Counter(kind for kind, _ in {(case.accelerator, case.tags.get("backends")) for case in cases})
    for case in cases:
        several = spellings[case.accelerator] > 1
        yield replace(case, params={**case.params, "backends": case.tags.get("backends")}) if several else case


READER = Reader("llama-bench", detect, read, private=True, cues=(_PROGRESS, *_CUES, *markdown.CUES))
