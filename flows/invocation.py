"""One run of a flow: what was asked, and what has landed so far."""

from dataclasses import dataclass, field
from functools import cached_property

from prefect.context import FlowRunContext

from flows.config import Suite
from flows.request import Request
from flows.suite.checkout import Checkout
from flows.suite.revision import Revision, baseline_branch
from warehouse.home import local_folder
from warehouse.loading.run import Run, short_hash
from warehouse.store.database import Database


@dataclass(frozen=True, eq=False)
class Side:
    """A revision to measure, and the tags that its runs get."""

    checkout: Checkout
    tags: dict[str, str] = field(default_factory=dict)


class Invocation:
    def __init__(self, request: Request, suite: Suite, invocation_id: str | None = None) -> None:
        context = FlowRunContext.get()
        assert context and context.flow_run
        self.request = request
        self.suite = suite
        self.folder = request.suite_file.parent
        self.local_home = local_folder(request.home)
        self.flow_run_id = str(context.flow_run.id)
        # Retry in the UI keeps the flow run's id.
        self._attempt = short_hash(self.flow_run_id, context.flow_run.run_count)
        self.id = invocation_id or self._attempt
        self._runs_started = 0
        self.runs: list[Run] = []
        # By job, what kept it from landing as ok.
        self.problems: dict[str, str] = {}

    @cached_property
    def baseline_branch(self) -> str | None:
        return self.suite.baseline_branch or baseline_branch(self.folder)

    def side(self, revision: Revision, **tags: str) -> Side:
        return Side(Checkout(self.folder, revision, self.local_home), tags)

    def next_run_id(self) -> str:
        self._runs_started += 1
        return short_hash(self._attempt, self._runs_started)

    def database(self) -> Database:
        return Database(self.request.home)
