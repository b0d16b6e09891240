"""A suite as Prefect deployments: their settings, its schedule, and runs that were missed."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect import Flow, get_client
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

from flows.lab.run_forms import run_form
from flows.planning.request import FLAGS_LABEL
from flows.suite.config import Suite
from flows.suite.cron import either_day_counts
from warehouse.loading.run import short_hash

PAGE = 200
SCHEDULE = "benchhouse"
_DESCRIPTIONS = {
    "benchmark": "Builds, runs and lands",
    "bisect": "Finds the commit that changed a benchmark of",
    "backfill": "Measures past commits with",
    "investigate": "Confirms and bisects the suspected slowdowns of",
}
_SET_IN_THE_UI = (
    "schedules",
    "parameters",
    "enforce_parameter_schema",
    "tags",
    "concurrency_limit",
    "concurrency_options",
    "job_variables",
)


async def deploy(suite: Suite, flow: Flow[..., Any], runner: Runner) -> UUID:
    """Keeps whatever was set in the UI: other schedules, a paused one, default values, tags and limits."""
    opening = _DESCRIPTIONS[flow.name]
    async with get_client() as client:
        before = None
        with suppress(ObjectNotFound):
            before = await client.read_deployment_by_name(f"{flow.name}/{suite.name}")
        has_own_words = before and before.description and not before.description.startswith(opening)
        deployment = await flow.ato_deployment(
            suite.name,
            description=before.description if before and has_own_words else f"{opening} {', '.join(suite.backends)}.",
            paused=bool(before and before.paused),
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        # Prefect overwrites every field that counts as set, and `ato_deployment` sets them all.
        deployment.model_fields_set.difference_update(_SET_IN_THE_UI)
        deployment_id = await runner.aadd_deployment(deployment)
        defaults = dict(before.parameters) if before else {}
        if chosen := defaults.get("backends"):
            defaults["backends"] = [name for name in chosen if name in suite.backends]
        await client.update_deployment(
            deployment_id, DeploymentUpdate(parameter_openapi_schema=run_form(suite, flow), parameters=defaults)
        )
        if flow.name == "benchmark":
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


async def close_abandoned_runs(client: PrefectClient, deployment_id: UUID) -> bool:
    """After a hard kill, the runs that were under way would show as running for ever. Says whether there were any."""
    runs = await _runs(client, deployment_id, [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING])
    # A command may be at work on its own flow run just now.
    abandoned = [run for run in runs if FLAGS_LABEL not in run.labels or run.run_count > 1]
    for run in abandoned:
        await client.set_flow_run_state(run.id, Crashed(message="`benchhouse serve` stopped during it."), force=True)
    return bool(abandoned)
