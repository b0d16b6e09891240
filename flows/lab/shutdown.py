"""Stops `serve` and `worker` cleanly: the flow runs that they started land as cancelled, and nothing is left."""

import asyncio
import signal
import time
from collections.abc import Collection, Coroutine
from contextlib import suppress
from typing import Any
from uuid import UUID

import httpx
import psutil
from prefect import get_client
from prefect.states import Cancelled

# A terminal's Ctrl-C has reached the flow runs already.
INTERRUPTED_SECONDS = 1
LANDING_SECONDS = 30
_FLOW_RUN_VARIABLE = "PREFECT__FLOW_RUN_ID"


async def until_stopped(*work: Coroutine[Any, Any, None]) -> None:
    """Runs the work until Ctrl-C, SIGTERM, a hang-up without nohup, or until a part of it ends."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    tasks = [asyncio.create_task(part) for part in work]
    # Prefect installs handlers of its own as it starts; ours go on top.
    await asyncio.sleep(0)
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop.set)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        loop.add_signal_handler(signal.SIGHUP, stop.set)
    stopping = asyncio.create_task(stop.wait())
    ended, _ = await asyncio.wait([stopping, *tasks], return_when=asyncio.FIRST_COMPLETED)
    # Cancelling Prefect's loop kills its flow runs outright, so they get their time to land first.
    flow_runs = _running_flow_runs()
    await _wait_for(flow_runs, INTERRUPTED_SECONDS)
    for process in flow_runs:
        with suppress(psutil.Error):
            process.terminate()
    await _wait_for(flow_runs, LANDING_SECONDS)
    for task in (stopping, *tasks):
        task.cancel()
    await asyncio.wait([stopping, *tasks], timeout=LANDING_SECONDS)
    # The server may have gone first.
    with suppress(httpx.HTTPError):
        await _mark_cancelled(flow_runs.values())
    for task in ended:
        task.result()


def _running_flow_runs() -> dict[psutil.Process, str]:
    found = {}
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if flow_run_id := child.environ().get(_FLOW_RUN_VARIABLE):
                found[child] = flow_run_id
    return found


async def _wait_for(processes: Collection[psutil.Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(map(_is_running, processes)) and time.monotonic() < deadline:
        await asyncio.sleep(0.05)


async def _mark_cancelled(flow_run_ids: Collection[str]) -> None:
    async with get_client() as client:
        for flow_run_id in flow_run_ids:
            state = (await client.read_flow_run(UUID(flow_run_id))).state
            if not state or not (state.is_completed() or state.is_failed()):
                await client.set_flow_run_state(flow_run_id, Cancelled(message="Its host stopped."), force=True)


def _is_running(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
