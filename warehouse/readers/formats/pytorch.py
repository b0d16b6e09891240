"""PyTorch results JSON: {"device", "version", "benchmarks": [{"name", "n_points", "mean_time_ms"}]}."""

import json
from collections.abc import Iterator

from warehouse.errors import InputError
from warehouse.readers.records import Case, Diagnostic, Facts, Metric, Reader, Record
from warehouse.readers.source import Source


def detect(source: Source) -> bool:
    return '"mean_time_ms"' in source.head and '"benchmarks"' in source.head


def read(source: Source) -> Iterator[Record]:
    try:
        document = json.loads(source.text)
    except json.JSONDecodeError as error:
        raise InputError(error.msg, source=source.name, line=error.lineno, remedy="Mend the JSON.") from error
    yield Facts(device=document.get("device"), tags={"torch": document.get("version")})
    for entry in document["benchmarks"]:
        if milliseconds := entry.get("mean_time_ms"):
            time = Metric(value=milliseconds / 1000, estimator="mean")
            yield Case(entry.get("name", ""), [time], {"n_points": entry.get("n_points") or None})
        else:
            yield Diagnostic(f"{entry.get('name', '')}: no time; skipped")


READER = Reader("pytorch", detect, read)
