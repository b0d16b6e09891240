"""What `cargo bench` prints: Criterion's own text, and the bencher lines of Criterion and libtest."""

import re
from collections.abc import Iterator
from dataclasses import replace

from warehouse.readers.formats.criterion.metrics import measured, rate
from warehouse.readers.input.cleaning import prefix_pattern
from warehouse.readers.input.source import Source
from warehouse.readers.parsing.fields import per_second
from warehouse.readers.records import Case, Diagnostic, Metric, Record

CUES = ("time:", "bench:")

_QUANTITY = r"\s*+([-+−]?(?:\d++(?:\.\d++)?(?:e[-+]?\d++)?|NaN|inf))\s*+([^\s\d\].,%][^\s\]%,]*+),?"
_BRACKET = rf"\s*+\[{_QUANTITY * 3}\s*+\]"
_TIME = re.compile(rf"time:{_BRACKET}")
_LIKE_TIME = re.compile(r"(?<!\S)time:(?:\s*+\[(?![^%\]]{0,20}%)|\s{2,}$)")
_THROUGHPUT = re.compile(rf"thrpt:{_BRACKET}")
_RATE_UNIT = re.compile(r"(?:([KMGT])(i?))?(B|elem|b)/s")
_RATE_OF = {"B": "bytes", "elem": "elements", "b": "bits"}
_PROGRESS = re.compile(r"Benchmarking (.+?)(?:: (?:Warming up for|Collecting (\d{1,9}) samples|Analyzing).*)?$")
_OUTLIERS = re.compile(r"Found \d+ outliers among (\d{1,9}) measurements")
_AFTER_A_RESULT = re.compile(
    r"change:|thrpt:|time:|Performance has |Change within noise|No change in perf|\d+ \([\d.]+%\) (?:low|high) |```"
)
# What cargo, libtest and Criterion themselves print between results. None of it is a title.
_OWN_LINE = re.compile(
    r"\s*(?:running \d+ (?:test|benchmark)s?$|test result: |test \S+ \.\.\. )"
    r"|Gnuplot not found|Warning: Unable to complete"
    r"|\s++(?:Compiling|Finished|Running|Executable|Downloaded|Downloading|Updating|Locking|Blocking|Doc-tests) "
)
# A title too long for its column stands on the line above, and this many spaces take its place.
_TITLE_COLUMN = 24
_GROUPED = re.compile(r"\w[^\s/]*+/\S")
_LINE_START = re.compile(
    r"(?<=\W )(?:Benchmarking .{1,200}: Analyzing$|Found \d+ outliers among| {24}change: +\[)"
    r"|(?<=\| )\S.{22} time:   \["
)

_TEST = re.compile(r"(?:^|\s)test (\S.{0,2000}?)\s\.\.\.(?: |$)")
_BENCH = re.compile(
    r"(?<!\w)bench:\s++(-?\d{1,3}(?:,\d{3})++(?:\.\d+)?|-?\d++(?:\.\d+)?|NaN|inf) ++"
    r"(\S+?)(?:/iter|(?= \(\+/-))(?:.*= (\d+) MB/s)?"
)
_PANIC = re.compile(r"thread 'main'.* panicked at |process didn't exit successfully")
_FAILURE_OUTPUT = re.compile(r"---- (\S+) stdout ----")
_LIKE_BENCH = re.compile(r"\.\.\. bench:")


def detect(source: Source) -> bool:
    return any(_TIME.search(line) or _BENCH.search(line) for line in source.lines_with(CUES))


def read(source: Source) -> Iterator[Record]:
    console = _Console()
    for number, line in source.unprefixed_lines((*CUES, ": Analyzing", " outliers ", "change: "), _LINE_START):
        if line.strip():
            console.take(number, line)
    yield from console.records
    titles = {record.benchmark for record in console.records if isinstance(record, Case)}
    if (unfinished := console.announced) and unfinished not in titles:
        yield Diagnostic(f"{unfinished}: it began, and the log is cut off before its time", failed_benchmark=unfinished)


class _Console:
    def __init__(self) -> None:
        self.records: list[Record] = []
        # The lines since the last result. The last of them is a wrapped title, unless the program printed after it.
        self._above: list[str] = []
        self.announced: str | None = None
        self._sample_count: int | None = None
        self._test: str | None = None
        self._failed: set[str] = set()
        # The result that a `thrpt:` or `Found` line would belong to.
        self._open: int | None = None

    def take(self, number: int, line: str) -> None:
        if found := _TIME.search(line):
            self._result(number, line[: found.start()], found)
            if found := _THROUGHPUT.search(line, found.end()):
                self._throughput(number, found)
        elif found := _BENCH.search(line):
            self._bench(number, line[: found.start()], found)
        elif _LIKE_TIME.search(line) or _LIKE_BENCH.search(line):
            self._open, self._above, self._test = None, [], None
            self.records.append(Diagnostic("this result is cut off or not in Criterion's form; skipped", number))
        elif found := _THROUGHPUT.search(line):
            self._throughput(number, found)
        elif found := _OUTLIERS.search(line):
            self._count(int(found[1]))
        elif found := _PROGRESS.match(line.strip()):
            if self.announced != found[1].strip():
                self.announced, self._sample_count = found[1].strip(), None
            self._sample_count = int(found[2]) if found[2] else self._sample_count
        elif _AFTER_A_RESULT.match(line.strip()):
            self._above = []
        else:
            self._note_failure(number, line)
            if found := _TEST.search(line):
                self._test = None if line[found.end() :].startswith(("ok", "ignored", "FAILED")) else found[1]
            # Other output can come between a title and its time.
            if not _OWN_LINE.match(line) and (not self._above or self._above[-1].strip() != self.announced):
                self._above.append(line)

    def _note_failure(self, number: int, line: str) -> None:
        failed = None
        if (test := _TEST.search(line)) and line[test.end() :].startswith("FAILED"):
            failed = test[1].strip()
        elif self._test and not test and line.strip() == "FAILED":
            # With --nocapture, what the benchmark prints comes between its name and the word.
            failed, self._test = self._test.strip(), None
        elif listed := _FAILURE_OUTPUT.fullmatch(line.strip()):
            # With --quiet, libtest names a failure only here.
            failed = listed[1]
        elif _PANIC.search(line):
            failed, self.announced = self.announced, None
        if failed and failed not in self._failed:
            self._failed.add(failed)
            self.records.append(Diagnostic(f"{failed}: it failed", number, failed_benchmark=failed))

    def _result(self, number: int, before: str, found: re.Match[str]) -> None:
        # Text copied from a terminal can have the progress and the title on one line.
        title = before.rpartition(": Analyzing")[2].strip() if before.startswith("Benchmarking ") else before.strip()
        above, is_wrapped = self._above, before.endswith(" " * _TITLE_COLUMN)
        if title and is_wrapped and above and (prefix := re.compile(prefix_pattern(before))).match(above[-1]):
            # Not a title but a log's prefix, which the lines above have too.
            title, above = "", [line[start.end() :] for line in above if (start := prefix.match(line))]
        if not title and above:
            title = self._title_among([line.strip() for line in above], number) if is_wrapped else above[-1].strip()
        title = title or self.announced or ""
        count = self._sample_count if title == self.announced else None
        self._above, self.announced, self._open = [], None, None
        if not title:
            self.records.append(Diagnostic("this time has no benchmark name before it; skipped", number))
            return
        metric, unit, _ = measured(found[4])
        low, value, high = (
            amount / measured(spelt)[2] if measured(spelt)[1] == unit else None for amount, spelt in _quantities(found)
        )
        self._open = len(self.records)
        self.records.append(
            Case(title, [Metric(metric, unit, value, "slope_or_mean", low, high, n=count)], line=number)
        )

    def _title_among(self, lines: list[str], number: int) -> str:
        """The last line, as a rule. Warns where another looks more like a wrapped title."""
        title = lines[-1]
        rivals = [line for line in lines[:-1] if len(line.encode()) >= _TITLE_COLUMN and line != title]
        if not rivals or not title or title == self.announced:
            return title
        grouped = [line for line in rivals if _GROUPED.match(line)]
        if len(title.encode()) < _TITLE_COLUMN and not _GROUPED.match(title):
            # People also wrap short titles by hand, so the line above wins only if it reads group/name.
            title, other = (grouped[-1], title) if grouped else (title, rivals[-1])
        elif grouped and not _GROUPED.match(title):
            other = grouped[-1]
        else:
            return title
        warning = (
            f"{title!r:.200} is taken for this time's name, but it may be {other!r:.200}; Criterion's stderr tells"
        )
        self.records.append(Diagnostic(warning, number))
        return title

    def _throughput(self, number: int, found: re.Match[str]) -> None:
        if self._open is None or not isinstance(case := self.records[self._open], Case):
            return
        amounts = []
        for amount, spelt in _quantities(found):
            if not (unit := _RATE_UNIT.fullmatch(spelt)):
                self.records.append(Diagnostic(f"{case.benchmark}: a throughput in {spelt} is not read", number))
                return
            amounts.append(amount * (1024 if unit[2] else 1000) ** " KMGT".index(unit[1] or " "))
            of = _RATE_OF[unit[3]]
        low, value, high = amounts
        self.records[self._open] = replace(case, metrics=[*case.metrics, rate(of, value, low, high)])

    def _count(self, count: int) -> None:
        if self._open is not None and isinstance(case := self.records[self._open], Case):
            self.records[self._open] = replace(case, metrics=[replace(case.metrics[0], n=count), *case.metrics[1:]])
        self._open, self._above = None, []

    def _bench(self, number: int, before: str, found: re.Match[str]) -> None:
        test = _TEST.search(before)
        title = test[1] if test else self._test
        self._test = self._open = None
        if not title:
            self.records.append(Diagnostic("this time has no `test NAME ...` before it; skipped", number))
            return
        metric, unit, divisor = measured(found[2])
        # The figure after +/- is a deviation from Criterion and a range from libtest, and a line does not say which.
        metrics = [
            Metric(
                metric, unit, float(found[1].replace(",", "")) / divisor, "median", higher_is_better=unit.endswith("/s")
            )
        ]
        if found[3] and per_second(found[2]):
            metrics.append(rate("bytes", float(found[3]) * 1e6))
        self.records.append(Case(title.strip(), metrics, line=number))


def _quantities(bracket: re.Match[str]) -> list[tuple[float, str]]:
    return [(float(bracket[group].replace("−", "-")), bracket[group + 1]) for group in (1, 3, 5)]
