"""A request checked against its suite and repository, before anything is started."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from flows.checkouts.overlay import Overlay
from flows.checkouts.revision import Revision, as_it_is, at_ref
from flows.planning.placement import Placement, placements
from flows.planning.request import Request
from flows.planning.selection import backends_that_may_fit
from flows.suite.config import MOST_REPEATS, Suite
from flows.suite.jobs import backends_in_order, expand, jobs_of
from flows.suite.loading import load_suite
from warehouse.commits.branches import Baseline, find_baseline
from warehouse.errors import BenchhouseError, InputError
from warehouse.home import local_folder
from warehouse.masking import add_secrets, secrets_among, secrets_in_command
from warehouse.reports.comparison.gate import Limits, same_code
from warehouse.rows import Row
from warehouse.store.database import Database

LEAST_PAIRS = 5
MOST_PAIRS = 60


@dataclass(frozen=True)
class Plan:
    """What a flow will measure. `placements` has the backends to run, each after those that it needs.

    Each job runs `repeats` times. A comparison in turns then goes on, up to `most_repeats` and `budget` seconds.
    `measured_in` is set where a schedule finds nothing left to measure: it is the invocation that did so.
    """

    request: Request
    suite: Suite
    placements: dict[str, Placement]
    baseline: Baseline
    revision: Revision
    against: Revision | None
    repeats: int
    most_repeats: int
    budget: float
    overlay: Overlay
    measured_in: str | None = None

    @property
    def job_count(self) -> int:
        return sum(len(jobs_of(self.suite, name)) for name in self.placements)

    @property
    def limits(self) -> Limits:
        return Limits(self.request.fail_on_regression, self.suite.gate)

    def measures(self, run: Row) -> bool:
        """Whether the run's backend is planned, and on its host. A worker or a phone may be any host."""
        return run["backend"] in self.hosts and self.hosts[run["backend"]] in (None, run["host"])

    @cached_property
    def hosts(self) -> dict[str, str | None]:
        flag, backends = self.request.host, self.suite.backends
        return {
            name: flag if backends[name].queue else placement.host(flag, backends[name])
            for name, placement in self.placements.items()
        }


def make_plan(request: Request) -> Plan:
    suite, folder = load_suite(request.suite_file), request.suite_file.parent
    repeats, most_repeats = _repeats(request, suite)
    if "" in request.benchmarks:
        raise InputError("--benchmark cannot be empty", remedy="Is a variable not set?")
    names = backends_in_order(suite, request.backends)
    _check_formats(request, suite, names)
    if request.profile and not any(suite.backends[name].profile for name in names):
        raise InputError(
            f"--profile needs a profile table, which {' and '.join(names)} lack{'s' * (len(names) == 1)}",
            source=str(request.suite_file),
            remedy=f'Add [backends.{names[-1]}.profile] and, in it, with = "perf" or "py-spy".',
        )
    if "" in (request.ref, request.against):
        raise InputError("--ref and --against cannot be empty", remedy="Is a variable not set?")
    _note_secrets(suite)
    with Database(request.home) as database:
        baseline = find_baseline(folder, database, suite.baseline_branch, suite.follow)
        asked = [name for name in names if name in request.backends or not request.backends]
        names = backends_in_order(suite, backends_that_may_fit(database, suite, asked, request.benchmarks))
    if request.ref:
        revision = at_ref(folder, request.ref, baseline)
    else:
        revision = as_it_is(folder, suite, baseline, local_folder(request.home))
    against = at_ref(folder, request.against, baseline) if request.against else None
    is_gate = request.fail_on_regression is not None
    if is_gate and against and against.commit and against.commit == revision.commit and not revision.edits:
        raise InputError(f"the gate cannot pass: {same_code(against.commit.sha)}")
    if (against or is_gate) and revision.edits and (queued := [name for name in names if suite.backends[name].queue]):
        raise InputError(
            f"{queued[0]} runs on a worker, which would not see your uncommitted changes",
            remedy="Commit and push them first.",
        )
    return Plan(
        request,
        suite,
        placements(suite, names, request.device),
        baseline,
        revision,
        against,
        repeats,
        most_repeats,
        request.budget or suite.budget,
        Overlay.read(folder, suite.overlay),
    )


def _repeats(request: Request, suite: Suite) -> tuple[int, int]:
    """The least and the most runs of a job on each side."""
    if any(count is not None and not 1 <= count <= MOST_REPEATS for count in (request.repeats, request.max_repeats)):
        raise InputError(f"repeats must be from 1 to {MOST_REPEATS}")
    if request.goes_until_known:
        least = max(suite.repeats or 1, LEAST_PAIRS)
        most = request.max_repeats or max(least, MOST_PAIRS)
        return min(least, most), most
    if request.max_repeats or request.budget:
        raise InputError(
            "--max-repeats and --budget limit a comparison that goes on until it is decided",
            remedy="Give --against REF and no --repeats, or leave them out.",
        )
    repeats = request.repeats or suite.repeats or 1
    return repeats, repeats


def _note_secrets(suite: Suite) -> None:
    """Before anything is printed. A variable that is not set is reported by whatever needs it."""
    for address in (suite.webhook or "", *suite.notify):
        with suppress(BenchhouseError):
            add_secrets([expand(address, "an alert")])
    for name in suite.backends:
        for job in jobs_of(suite, name):
            backend = job.backend
            commands = [
                *backend.build,
                *backend.run,
                *backend.run_only,
                *(backend.profile.run if backend.profile else ()),
            ]
            add_secrets(secrets_in_command("\n".join(commands)))
            with suppress(BenchhouseError):
                add_secrets(secrets_among(job.variables()[0]))


def _check_formats(request: Request, suite: Suite, names: list[str]) -> None:
    from warehouse.readers.registry import reader_named

    for name in names:
        try:
            if format := suite.backends[name].format:
                reader_named(format)
        except InputError as error:
            raise InputError(f"{name}: {error.cause}", source=str(request.suite_file), remedy=error.remedy) from None
