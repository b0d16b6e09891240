"""A suite as a Prefect deployment: its run form, its schedule, and runs that were missed."""

from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.actions import DeploymentUpdate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.client.schemas.sorting import FlowRunSort
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.states import Cancelled, Crashed
from prefect.types.entrypoint import EntrypointType

from flows.config import MOST_REPEATS, Suite
from flows.lab.deployed import served_suite

PAGE = 200
SCHEDULE = "benchhouse"


def _form(suite: Suite) -> dict[str, dict[str, Any]]:
    """Every field is optional, and shown as a plain input rather than as a choice between it and None."""
    fields: dict[str, dict[str, Any]] = {
        "backends": {
            "type": "array",
            "items": {"type": "string", "enum": list(suite.backends)},
            "description": "None chosen means all. What a backend needs runs too.",
        },
        "ref": {
            "type": "string",
            "description": f"A branch, tag or commit. Empty means {suite.follow or 'the folder as it is'}.",
        },
        "repeats": {
            "type": "integer",
            "minimum": 1,
            "maximum": MOST_REPEATS,
            "description": f"Each repeat is a run of its own. Empty means {suite.repeats or 1}.",
        },
        "label": {"type": "string", "description": "A name to select the runs by."},
    }
    return {name: field | {"title": name, "position": place} for place, (name, field) in enumerate(fields.items())}


async def deploy(suite: Suite, runner: Runner) -> UUID:
    deployment = await served_suite.ato_deployment(
        suite.name,
        description=f"Builds, runs and lands {', '.join(suite.backends)}.",
        schedules=[Cron(suite.schedule, timezone=suite.timezone, slug=SCHEDULE)] if suite.schedule else [],
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    deployment_id = await runner.aadd_deployment(deployment)
    form = {"type": "object", "title": "Parameters", "properties": _form(suite), "additionalProperties": False}
    async with get_client() as client:
        await client.update_deployment(deployment_id, DeploymentUpdate(parameter_openapi_schema=form))
        # Prefect takes an empty list of schedules to mean no change.
        for schedule in await client.read_deployment_schedules(deployment_id):
            if schedule.slug == SCHEDULE and not suite.schedule:
                await client.delete_deployment_schedule(deployment_id, schedule.id)
    return deployment_id


async def _runs(client: PrefectClient, deployment_id: UUID, types: list[StateType], **more: Any) -> list[FlowRun]:
    wanted = {"deployment_id": {"any_": [deployment_id]}, "state": {"type": {"any_": types}}, **more}
    found: list[FlowRun] = []
    while True:
        page = await client.read_flow_runs(
            flow_run_filter=FlowRunFilter.model_validate(wanted),
            sort=FlowRunSort.EXPECTED_START_TIME_DESC,
            limit=PAGE,
            offset=len(found),
        )
        found += page
        if len(page) < PAGE:
            return found


async def drop_missed_runs(client: PrefectClient, deployment_id: UUID) -> None:
    """Of the scheduled runs that are overdue, only the newest is worth measuring."""
    due = await _runs(client, deployment_id, [StateType.SCHEDULED], expected_start_time={"before_": datetime.now(UTC)})
    for missed in [run for run in due if run.auto_scheduled and not run.run_count][1:]:
        await client.set_flow_run_state(
            missed.id, Cancelled(message="Missed; a later run takes its place."), force=True
        )


async def close_abandoned_runs(client: PrefectClient, deployment_id: UUID) -> None:
    """After a hard kill, the runs that were under way would show as running for ever."""
    for run in await _runs(client, deployment_id, [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]):
        await client.set_flow_run_state(run.id, Crashed(message="`benchhouse serve` stopped during it."), force=True)
