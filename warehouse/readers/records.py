"""What a reader is, and what it yields."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from warehouse.readers.input.source import Source

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa

Setting = str | int | float | bool | None
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Metric:
    """One measured quantity. Time is in seconds. Without a `value`, the median of the samples is used."""

    name: str = "time"
    unit: str = "s"
    value: float | None = None
    estimator: str | None = None
    low: float | None = None
    high: float | None = None
    stddev: float | None = None
    n: int | None = None
    samples: Sequence[float] | None = None
    higher_is_better: bool = False


@dataclass(frozen=True)
class Facts:
    """What an input says about its run. Yielded alone, it describes the whole input."""

    commit: str | None = None
    time: datetime | None = None
    backend: str | None = None
    host: str | None = None
    device: str | None = None
    label: str | None = None
    branch: str | None = field(default=None, compare=False)
    dirty: bool | None = field(default=None, compare=False)
    tags: Mapping[str, Setting] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Case:
    """One benchmark in one configuration. Its first metric is the primary one.

    `params` are settings, which tell series apart; `tags` are circumstances, which do not. Cases
    with different `run` facts land as different runs. `accelerator` is the kind of device that the
    tool says it ran on: it becomes the run's device or, where that is another, a param.
    """

    benchmark: str
    metrics: Sequence[Metric]
    params: Mapping[str, Setting] = field(default_factory=dict)
    tags: Mapping[str, Setting] = field(default_factory=dict)
    line: int | None = None
    run: Facts | None = None
    accelerator: str | None = None


@dataclass(frozen=True)
class CaseTable:
    """The cases of a `table` file, as columns. Its reader has checked their numbers and composed their texts.

    Each of `rows` is a metric of a case: `line`, `benchmark`, `samples`, `is_primary`, and `run`, `metric` and
    `params`, which are places in the three lists. No two cases of a run have the same name and params.
    """

    rows: "pa.Table"
    runs: Sequence[Facts]
    metrics: Sequence[Metric]
    settings: Sequence[tuple[str, str]]

    def cases(self) -> Iterator[Case]:
        case, metrics = None, list[Metric]()
        for row in (row for batch in self.rows.to_batches(_ROWS_AT_ONCE) for row in batch.to_pylist()):
            if row["is_primary"]:
                yield from filter(None, [case])
                params, metrics = dict(self.settings[number] for number in row["params"]), []
                case = Case(row["benchmark"], metrics, params, line=row["line"], run=self.runs[row["run"]])
            metrics.append(replace(self.metrics[row["metric"]], samples=row["samples"]))
        yield from filter(None, [case])

    def texts(self) -> Iterator[str]:
        """All that its cases quote from the input, in a few pieces."""
        yield "\n".join(text for setting in self.settings for text in setting)
        yield "\n".join(text for metric in self.metrics for text in (metric.name, metric.unit))
        yield "\n".join(text for run in self.runs for text in (run.host, run.backend, run.label) if text)
        for batch in self.rows.to_batches(_ROWS_AT_ONCE):
            yield "\n".join(batch["benchmark"].to_numpy(zero_copy_only=False))


@dataclass(frozen=True)
class Frame:
    """A bounded piece of a large table, `ops` or `spans`, without its `run_id`."""

    table: str
    rows: "pl.DataFrame"


@dataclass(frozen=True)
class Diagnostic:
    """Something that looked like a result and was skipped or doubted.

    `failed_benchmark` names a benchmark that crashed, failed or gave no valid number, which fails a gate. `run` is as
    in a Case, for an input of several runs.
    """

    message: str
    line: int | None = None
    member: str | None = None
    failed_benchmark: str | None = None
    run: Facts | None = None

    def source_in(self, source: Source) -> str:
        return f"{source.name}/{self.member}" if self.member else source.name


Record = Case | CaseTable | Facts | Frame | Diagnostic


@dataclass(frozen=True)
class Reader:
    """A format.

    `detect` looks at content, never at the file's name. With `cues`, it is asked only about inputs in which
    one of those texts occurs; one pass finds the cues of all readers. A format that is a folder also has `members`,
    which lists the files that it would read there. `backend` is the default backend name, if not `name`.

    An input that holds a `private` format is never kept by `ingest`, and of what other readers say about
    it only the results are stored, unless they are `discreet`: their diagnostics and tags never quote
    free text from the input.

    An input that holds an `exclusive` format is read as nothing else, since it quotes text such as commit
    messages, and results that were pasted into those are no measurement.
    """

    name: str
    detect: Callable[[Source], bool]
    read: Callable[[Source], Iterable[Record]]
    backend: str | None = None
    members: Callable[[Path], list[Path]] | None = None
    private: bool = False
    discreet: bool = False
    cues: Sequence[str] = ()
    exclusive: bool = False
