"""Deploys suites, keeps the deployments in step with their files, and runs what is due."""

import asyncio
import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import urlsplit
from uuid import UUID

from prefect import get_client
from prefect.runner import Runner
from prefect.settings import get_current_settings

from flows.lab import dashboard_server
from flows.lab.deployments import close_abandoned_runs, deploy, drop_missed_runs
from flows.lab.shutdown import until_stopped
from flows.lab.suite_lookup import offer
from flows.orchestration.prefect_server import Server, login_of, prefect_folder
from flows.suite.loading import load_suite
from flows.system.console import say, warn
from flows.targets.files import fingerprint
from warehouse.errors import InputError

DEFAULT_PORT = 4200
POLL_SECONDS = 3
WATCH_SECONDS = 2
TIDY_SECONDS = 30


def serve(
    suites: Mapping[str, Path], home: str, server: Server, parallel: int, on_ready: Callable[[Server, str, str], None]
) -> None:
    """Serves the suites until stopped. `on_ready` gets the server, and the dashboard's address and login."""
    offer(suites, home)
    # A flow run puts its working folder first on sys.path, where a user's own `flows` would hide ours.
    os.chdir(prefect_folder(home))
    login = server.login or login_of(prefect_folder(home))
    # A browser asks for a name and a password.
    login = login if ":" in login else f"admin:{login}"
    with dashboard_server.served(home, (urlsplit(server.api_url).port or DEFAULT_PORT) + 1, login) as address:
        asyncio.run(_Lab(suites, parallel).serve(home, server, lambda: on_ready(server, address, login)))


class _Lab:
    def __init__(self, suites: Mapping[str, Path], parallel: int) -> None:
        self._suites = suites
        self._runner = Runner("benchhouse", POLL_SECONDS, prefetch_seconds=0, limit=parallel, pause_on_shutdown=False)
        self._deployments: dict[str, UUID] = {}
        self._versions: dict[str, object] = {}

    async def serve(self, home: str, server: Server, on_ready: Callable[[], None]) -> None:
        async with get_client() as client:
            for name in self._suites:
                await self._deploy(name)
                await drop_missed_runs(client, self._deployments[name])
                # On the user's own server, another machine may be running the same deployment.
                if server.login:
                    await close_abandoned_runs(client, self._deployments[name])
        on_ready()
        ui_url = f"{server.ui_url}/v2" if server.login else get_current_settings().ui_url or server.ui_url
        await until_stopped(self._runner.start(), self._watch(), dashboard_server.keep_fresh(home, ui_url))

    async def _deploy(self, name: str) -> None:
        path = self._suites[name]
        self._versions[name] = fingerprint(path)
        suite = load_suite(path)
        if suite.name != name:
            warn(f"{path}: runs land as {suite.name} now; the deployment is called {name} until `serve` restarts")
        self._deployments[name] = await deploy(suite.model_copy(update={"name": name}), self._runner)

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
                        for deployment_id in self._deployments.values():
                            await drop_missed_runs(client, deployment_id)
            except InputError as error:
                warn(f"{error}\n  Its runs fail until this is mended.")
            except Exception as error:
                # A server that is away for a moment must not end the lab.
                warn(f"cannot update the deployments: {error}")
