"""Has an investigation follow a scheduled run."""

from datetime import UTC, datetime

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter

from flows.orchestration.steps import current_flow_run
from flows.planning.plan import Plan


def start_investigation(plan: Plan) -> None:
    """As a flow run of its own, which `serve` takes in the background. One that is still to start serves for both."""
    if not plan.suite.investigate:
        return
    own_id = current_flow_run().deployment_id
    assert own_id
    with get_client(sync_client=True) as client:
        deployment = client.read_deployment_by_name(f"investigate/{client.read_deployment(own_id).name}")
        waiting = {
            "deployment_id": {"any_": [deployment.id]},
            "state": {"type": {"any_": ["SCHEDULED"]}},
            "expected_start_time": {"before_": datetime.now(UTC)},
        }
        if not client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(waiting), limit=1):
            client.create_flow_run_from_deployment(deployment.id, name=f"{plan.suite.name} investigate")
