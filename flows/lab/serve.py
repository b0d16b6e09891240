"""Deploys suites, keeps the deployments in step with their files, and runs what is due."""

import asyncio
import os
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from prefect import Flow, get_client
from prefect.runner import Runner
from prefect.settings import get_current_settings

from flows.backfill import backfill
from flows.benchmark import benchmark
from flows.bisect import bisect
from flows.investigate import investigate
from flows.lab.dashboard.app import Live
from flows.lab.dashboard.server import browser_login, listening, served
from flows.lab.dashboard.starting import start_flow_run
from flows.lab.deployments import close_abandoned_runs, deploy, drop_missed_runs
from flows.lab.shutdown import until_stopped
from flows.lab.suite_lookup import offer
from flows.orchestration.prefect_server import Server, login_of, prefect_folder
from flows.reporting.links import dashboard_record
from flows.suite.loading import load_suite
from flows.system.console import say, warn
from flows.targets.files import fingerprint
from warehouse.commits.forges import commit_pages
from warehouse.errors import InputError
from warehouse.reports.dashboard.page import Settings

DEFAULT_PORT = 4200
POLL_SECONDS = 3
WATCH_SECONDS = 2
TIDY_SECONDS = 30


def serve(
    suites: Mapping[str, Path],
    home: str,
    server: Server,
    bind: str,
    parallel: int,
    on_ready: Callable[[Server, str, str], None],
) -> None:
    """Serves the suites until stopped. `on_ready` gets the server, and the dashboard's address and login."""
    offer(suites, home)
    # A flow run puts its working folder first on sys.path, where a user's own `flows` would hide ours.
    os.chdir(prefect_folder(home))
    login = browser_login(server.login or login_of(prefect_folder(home)))
    ui_url = f"{server.ui_url}/v2" if server.login else get_current_settings().ui_url or server.ui_url
    settings = Settings(True, ui_url, {name: commit_pages(path.parent) for name, path in suites.items()})
    lab = _Lab(suites, parallel)
    # With several suites, a ref could be of any of their repositories.
    repository = next(iter(suites.values())).parent if len(suites) == 1 else None
    live = Live(home, settings, list(suites), partial(start_flow_run, lab.deployments), repository)
    listener = listening(bind, (urlsplit(server.api_url).port or DEFAULT_PORT) + 1, or_any=True)
    with served(live, listener, login) as address:
        dashboard_record(home).write_text(address)
        asyncio.run(lab.serve(server, lambda: on_ready(server, address, login)))


class _Lab:
    """Background work has a runner of its own, so that it can wait for a run that starts later."""

    def __init__(self, suites: Mapping[str, Path], parallel: int) -> None:
        self._suites = suites
        self._foreground, self._background = (
            Runner(name, POLL_SECONDS, prefetch_seconds=0, limit=parallel, pause_on_shutdown=False)
            for name in ("benchhouse", "benchhouse-background")
        )
        self.deployments: dict[tuple[str, str], UUID] = {}
        self._versions: dict[str, object] = {}

    async def serve(self, server: Server, on_ready: Callable[[], None]) -> None:
        for name in self._suites:
            await self._deploy(name)
        async with get_client() as client:
            for (_, flow_name), deployment_id in self.deployments.items():
                await drop_missed_runs(client, deployment_id)
                # On the user's own server, another machine may be running the same deployment.
                if server.login and await close_abandoned_runs(client, deployment_id) and flow_name == investigate.name:
                    await client.create_flow_run_from_deployment(deployment_id)
        on_ready()
        await until_stopped(self._foreground.start(), self._background.start(), self._watch())

    async def _deploy(self, name: str) -> None:
        path = self._suites[name]
        self._versions[name] = fingerprint(path)
        suite = load_suite(path)
        if suite.name != name:
            warn(f"{path}: runs land as {suite.name} now; the deployment is called {name} until `serve` restarts")
        suite = suite.model_copy(update={"name": name})
        flows: tuple[Flow[..., Any], ...] = (benchmark, bisect, backfill, investigate)
        for flow in flows:
            runner = self._foreground if flow in (benchmark, bisect) else self._background
            self.deployments[name, flow.name] = await deploy(suite, flow, runner)

    async def _watch(self) -> None:
        tidied = time.monotonic()
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            try:
                for name in [name for name, path in self._suites.items() if fingerprint(path) != self._versions[name]]:
                    await self._deploy(name)
                    say(f"{self._suites[name]} has changed; deployed again")
                if time.monotonic() - tidied > TIDY_SECONDS:
                    tidied = time.monotonic()
                    async with get_client() as client:
                        for name in self._suites:
                            await drop_missed_runs(client, self.deployments[name, benchmark.name])
            except InputError as error:
                warn(f"{error}\n  Its runs fail until this is mended.")
            except Exception as error:
                # A server that is away for a moment must not end the lab.
                warn(f"cannot update the deployments: {error}")
