"""The task that ends a flow: it reads back what has landed and publishes it as markdown artifacts."""

from contextlib import nullcontext
from dataclasses import dataclass, field

from flows.measuring.trial import Landed
from flows.orchestration.steps import step
from flows.planning.invocation import SIDE_TAG, Invocation
from flows.reporting.publishing import publish
from flows.reporting.verdicts import Verdicts, judge
from flows.system.waiting import machine_shared
from warehouse.reports.document import Bullets, Code, Document, Heading
from warehouse.reports.runs import results_table, runs_table
from warehouse.reports.text import counted
from warehouse.rows import Rows
from warehouse.store.database import Database

OPS_SHOWN = 20
OUTPUTS_SHOWN = 3
# As many as fit Prefect's artifact page.
RUN_COLUMNS = ("run", "backend", "status", "commit", "host", "device")


@dataclass
class Report:
    """What a flow reports. `sections` are by the name of their artifact."""

    runs: Rows
    headline: str
    verdicts: Verdicts
    sections: dict[str, Document] = field(default_factory=dict)
    problems: Document = field(default_factory=Document)

    def document(self) -> Document:
        """All of it for one screen. The verdict comes first, and a comparison takes the place of its many runs."""
        results = self.sections["results"] if self.verdicts.deltas is None else self.problems
        verdicts = self.verdicts.document if self.verdicts.is_asked_for else Document()
        others = (section for name, section in self.sections.items() if name not in ("comparison", "results"))
        return Document([block for part in (verdicts, results, *others) for block in part.blocks])


@step("report", "report")
def report(invocation: Invocation, landed: list[Landed]) -> Report:
    suite = invocation.suite.name
    has_measured = any(run.status == "ok" for each in landed for run in each.runs)
    with machine_shared(f"reporting on {suite}") if has_measured else nullcontext(), invocation.database() as database:
        runs = database.query("FROM runs WHERE invocation_id = $1 ORDER BY started_at, input_part", invocation.id)
        statuses = runs.column("status")
        made = Report(
            runs, f"{statuses.count('ok')} of {counted(len(statuses), 'run')} ok.", judge(invocation, runs, database)
        )
        made.problems = _problems(invocation, runs)
        made.sections["results"] = _results(invocation, database, made)
        _add_speedups(made, suite, database)
        _add_profiles(made, database)
        if made.verdicts.document.blocks:
            made.sections["comparison"] = made.verdicts.document
            made.headline = f"{made.headline} {made.verdicts.headline}".strip()
        for section, document in made.sections.items():
            publish(invocation, section, document, made.headline if section == "results" else section.capitalize())
    return made


def _results(invocation: Invocation, database: Database, made: Report) -> Document:
    document = Document([Heading(invocation.suite.name, 1), made.headline, runs_table(made.runs, RUN_COLUMNS)])
    document.add(*made.problems.blocks, *results_table(database, invocation.id))
    return document


def _problems(invocation: Invocation, runs: Rows) -> Document:
    document = Document()
    if invocation.problems:
        problems = [f"{title}: {' '.join(problem.split())}" for title, problem in invocation.problems.items()]
        document.add(Heading("Problems"), Bullets(problems))
        document.add(*[Code(lines) for lines in invocation.last_lines.values() if lines][:OUTPUTS_SHOWN])
        if failed := [run["run_id"] for run in runs if run["status"] != "ok"]:
            document.add(f"To see what a run printed: benchhouse log {failed[0]}")
    return document


def _add_speedups(made: Report, suite: str, database: Database) -> None:
    implementations = [run["implementation"] for run in made.runs if run["status"] == "ok" and run["result_count"]]
    # PyTorch is the baseline wherever it takes part.
    names = sorted(dict.fromkeys(implementations), key=lambda name: name != "pytorch")
    for contender in names[1:]:
        from warehouse.reports.speedup import query_speedups, speedup_document

        if database.query("FROM speedup($1, $2) WHERE suite = $3 LIMIT 1", names[0], contender, suite):
            speedups = query_speedups(database, names[0], contender, suite=suite)
            made.sections.setdefault("speedup", Document()).add(*speedup_document(speedups).blocks)


def _add_profiles(made: Report, database: Database) -> None:
    judged = (run for run in made.runs if run["status"] == "ok" and run["tags"].get(SIDE_TAG) != "a")
    profiled = {(run["backend"], str(run["matrix"])): run for run in judged if run["op_count"]}
    for run in profiled.values():
        from warehouse.reports.profile.summary import profile_summary

        rollup = profile_summary(database, run["run_id"], top=OPS_SHOWN)
        made.sections.setdefault("ops", Document()).add(
            Heading(f"{run['backend']}, run {run['run_id']}", 1), *rollup.blocks
        )
