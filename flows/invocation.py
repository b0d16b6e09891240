"""One run of a flow: what is planned, and what has landed so far."""

from dataclasses import dataclass, field

from flows.graph import current_flow_run
from flows.plan import Plan
from flows.suite.checkout import Checkout
from flows.suite.revision import Revision
from warehouse.home import local_folder
from warehouse.loading.run import Run, short_hash
from warehouse.store.database import Database

# Not "side", which is a common param.
SIDE_TAG = "ab_side"


@dataclass(frozen=True, eq=False)
class Side:
    """A revision to measure, and the tags that its runs get."""

    checkout: Checkout
    tags: dict[str, str] = field(default_factory=dict)


class Invocation:
    """A worker's flow run passes the `invocation_id` of the flow run that sent it."""

    def __init__(self, plan: Plan, invocation_id: str | None = None) -> None:
        flow_run = current_flow_run()
        self.plan = plan
        self.request = plan.request
        self.suite = plan.suite
        self.local_home = local_folder(plan.request.home)
        self.flow_run_id = str(flow_run.id)
        # Retry in the UI keeps the flow run's id.
        self._attempt = short_hash(self.flow_run_id, flow_run.run_count)
        self.id = invocation_id or self._attempt
        self._runs_started = 0
        self.runs: list[Run] = []
        # By job, what kept it from landing as ok.
        self.problems: dict[str, str] = {}

    def side(self, revision: Revision, tags: dict[str, str] | None = None) -> Side:
        return Side(Checkout(self.request.suite_file.parent, revision, self.local_home), tags or {})

    def sides(self) -> list[Side]:
        if self.plan.against is None:
            return [self.side(self.plan.revision)]
        return [self.side(self.plan.against, {SIDE_TAG: "a"}), self.side(self.plan.revision, {SIDE_TAG: "b"})]

    def next_run_id(self) -> str:
        self._runs_started += 1
        return short_hash(self._attempt, self._runs_started)

    def database(self) -> Database:
        return Database(self.request.home)
