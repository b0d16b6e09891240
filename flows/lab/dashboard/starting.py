"""Starts the flow runs that the dashboard asks for, from the deployments of `serve`."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

import httpx
from prefect import get_client
from prefect.exceptions import PrefectException

from warehouse.errors import InputError, ServerError


def start_flow_run(
    deployments: Mapping[tuple[str, str], UUID], flow: str, suite: str, parameters: dict[str, Any]
) -> str:
    """`deployments` has an id for each name of a suite and a flow. Gives the id of the flow run."""
    if (suite, flow) not in deployments:
        raise InputError(f"this server does not run the suite {suite}", remedy="Name its file to `benchhouse serve`.")
    given = {name: value for name, value in parameters.items() if value is not None}
    try:
        with get_client(sync_client=True) as client:
            return str(client.create_flow_run_from_deployment(deployments[suite, flow], parameters=given).id)
    except (httpx.HTTPError, PrefectException) as error:
        raise ServerError(f"Prefect did not start it: {error}", remedy="Try it in the Prefect UI.") from error
