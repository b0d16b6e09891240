"""Keeps the dashboard fresh, and serves it on loopback to those who have the login."""

import asyncio
import base64
import hmac
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx
from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.sorting import FlowRunSort

from flows.lab import dashboard_build
from flows.lab.shutdown import running_flow_runs
from flows.orchestration.prefect_server import LOOPBACK, served_dashboard_folder
from flows.system import locks
from flows.system.process import process_group
from flows.system.waiting import GATE
from flows.targets.files import fingerprint

POLL_SECONDS = 4
_ENDED = {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED", "CANCELLED"]}}}


class _Files(SimpleHTTPRequestHandler):
    def __init__(self, *arguments: Any, login: str, directory: str) -> None:
        self._credentials = b"Basic " + base64.b64encode(login.encode())
        super().__init__(*arguments, directory=directory)

    def send_head(self) -> Any:
        # The site holds logs, which a web page could otherwise read by pointing its own name at loopback.
        if self.headers.get("Host", "").partition(":")[0] not in (LOOPBACK, "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN)
        if not hmac.compare_digest(self.headers.get("Authorization", "").encode(), self._credentials):
            self.send_response(HTTPStatus.UNAUTHORIZED)
            self.send_header("WWW-Authenticate", 'Basic realm="benchhouse", charset="UTF-8"')
            self.send_header("Content-Length", "0")
            return self.end_headers()
        if not Path(self.directory, "index.html").exists():
            return self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, "The dashboard is being written; reload in a moment")
        return super().send_head()

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Requests would drown the flows' output."""


@contextmanager
def served(home: str, port: int, login: str) -> Iterator[str]:
    """The site's address: on `port` if that is free, else on any."""
    handler = partial(_Files, login=login, directory=str(served_dashboard_folder(home)))
    try:
        server = ThreadingHTTPServer((LOOPBACK, port), handler)
    except (OSError, OverflowError):
        server = ThreadingHTTPServer((LOOPBACK, 0), handler)
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}/"
        finally:
            server.shutdown()


async def keep_fresh(home: str, prefect_url: str) -> None:
    built: object = None
    news: object = None
    while True:
        # A server that is away for a moment must not end the lab.
        with suppress(httpx.HTTPError):
            last, news = news, await _news(home)
            # A pause shows that no further flow is about to start.
            if news and news != built and (news == last or not built) and await _build_apart(home, prefect_url):
                built = news
        await asyncio.sleep(POLL_SECONDS)


async def _news(home: str) -> tuple[object, ...] | None:
    """Changes when a flow ends or a file is ingested. None while a flow runs, which a build would hold up."""
    if running_flow_runs():
        return None
    async with get_client() as client:
        last = await client.read_flow_runs(
            flow_run_filter=FlowRunFilter.model_validate(_ENDED), sort=FlowRunSort.END_TIME_DESC, limit=1
        )
    return [run.end_time for run in last], fingerprint(Path(home, "warehouse", "_delta_log"))


async def _build_apart(home: str, prefect_url: str) -> bool:
    """False if it gave way to a flow that wants the machine."""
    with process_group([sys.executable, "-P", "-m", dashboard_build.__name__, home, prefect_url]) as builder:
        while builder.poll() is None:
            if any(not holder.startswith(dashboard_build.PURPOSE) for holder in locks.holders(GATE)):
                return False
            await asyncio.sleep(0.05)
    return True
