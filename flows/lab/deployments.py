"""A suite as a Prefect deployment: its run form, its schedule, and runs that were missed."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate, DeploymentUpdate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.client.schemas.schedules import CronSchedule
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.states import Cancelled, Crashed
from prefect.types.entrypoint import EntrypointType

from flows.benchmark import benchmark
from flows.suite.config import MOST_REPEATS, Suite
from flows.suite.cron import either_day_counts
from warehouse.loading.run import short_hash

PAGE = 200
SCHEDULE = "benchhouse"
_DESCRIPTION = "Builds, runs and lands"
_SET_IN_THE_UI = (
    "schedules",
    "parameters",
    "enforce_parameter_schema",
    "tags",
    "concurrency_limit",
    "concurrency_options",
    "job_variables",
)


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
    """Keeps whatever was set in the UI: other schedules, a paused one, default values, tags and limits."""
    async with get_client() as client:
        before = None
        with suppress(ObjectNotFound):
            before = await client.read_deployment_by_name(f"{benchmark.name}/{suite.name}")
        has_own_words = before and before.description and not before.description.startswith(_DESCRIPTION)
        deployment = await benchmark.ato_deployment(
            suite.name,
            description=before.description
            if before and has_own_words
            else f"{_DESCRIPTION} {', '.join(suite.backends)}.",
            paused=bool(before and before.paused),
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        # Prefect overwrites every field that counts as set, and `ato_deployment` sets them all.
        deployment.model_fields_set.difference_update(_SET_IN_THE_UI)
        deployment_id = await runner.aadd_deployment(deployment)
        defaults = dict(before.parameters) if before else {}
        if chosen := defaults.get("backends"):
            defaults["backends"] = [name for name in chosen if name in suite.backends]
        form = {"type": "object", "title": "Parameters", "properties": _form(suite), "additionalProperties": False}
        await client.update_deployment(
            deployment_id, DeploymentUpdate(parameter_openapi_schema=form, parameters=defaults)
        )
        await _set_own_schedule(client, deployment_id, suite)
    return deployment_id


async def _set_own_schedule(client: PrefectClient, deployment_id: UUID, suite: Suite) -> None:
    """Its slug holds a hash of the file's line, so a change made in the UI stands until that line is changed."""
    schedules = await client.read_deployment_schedules(deployment_id)
    own = [schedule for schedule in schedules if re.fullmatch(rf"{SCHEDULE}(-[0-9a-f]{{8}})?", schedule.slug or "")]
    slug = f"{SCHEDULE}-{short_hash(suite.schedule, suite.timezone)[:8]}"
    if slug in [schedule.slug for schedule in own]:
        return
    for schedule in own:
        await client.delete_deployment_schedule(deployment_id, schedule.id)
    if suite.schedule:
        cron = CronSchedule(cron=suite.schedule, timezone=suite.timezone, day_or=either_day_counts(suite.schedule))
        before = own[0].model_dump(include={"active", "parameters", "max_scheduled_runs"}) if own else {}
        await client.create_deployment_schedules(
            deployment_id, [DeploymentScheduleCreate(schedule=cron, slug=slug, **before)]
        )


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
