"""Which suite file a deployment stands for. It is never a parameter, so that no run can name another."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from prefect import get_client
from prefect.client.schemas.objects import FlowRun

from flows.suite.loading import find_suite

_VARIABLE = "BENCHHOUSE_SUITES"


def offer(suites: Mapping[str, Path], home: str) -> None:
    """Tells the flow runs that this process starts where the warehouse and the suites are, by name."""
    os.environ[_VARIABLE] = json.dumps({name: str(path) for name, path in suites.items()})
    os.environ["BENCHHOUSE_HOME"] = home


def suite_for(flow_run: FlowRun) -> Path:
    """The file that was offered under the deployment's name, else the path that it has on the sending host."""
    assert flow_run.deployment_id
    with get_client(sync_client=True) as client:
        deployment = client.read_deployment(flow_run.deployment_id)
    return find_suite(json.loads(os.environ.get(_VARIABLE, "{}")).get(deployment.name) or deployment.path)
