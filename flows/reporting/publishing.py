"""Publishes a report as a Prefect artifact."""

import re

from prefect.artifacts import create_markdown_artifact

from flows.measuring.trial import Landed
from flows.orchestration.steps import step
from flows.planning.invocation import Invocation
from flows.reporting.links import dashboard_address
from warehouse.reports.document import Document, Link


def publish(invocation: Invocation, section: str, document: Document, description: str) -> None:
    key = re.sub(r"[^a-z0-9]+", "-", f"{invocation.suite.name}-{section}".lower()).strip("-")
    address = dashboard_address(invocation.request.home)
    linked = Document([*document.blocks, *([Link("Open the dashboard", address)] if address else [])])
    create_markdown_artifact(linked.markdown(), key=key, description=description)


@step("report", "report")
def publish_summary(
    invocation: Invocation, section: str, document: Document, headline: str, after: list[Landed]
) -> None:
    """The last task of a flow that has one report."""
    publish(invocation, section, document, headline)
