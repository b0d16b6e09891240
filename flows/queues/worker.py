"""Prefect's process worker, on one host's queue."""

import asyncio
import os
import socket
import sys
from collections.abc import Mapping
from pathlib import Path

from prefect.settings import PREFECT_WORKER_PREFETCH_SECONDS, PREFECT_WORKER_QUERY_SECONDS, temporary_settings
from prefect.workers.process import ProcessWorker

from flows.lab.shutdown import until_stopped
from flows.lab.suite_lookup import offer
from flows.orchestration.prefect_server import prefect_folder
from flows.queues.delegation import HEARTBEAT_SECONDS, JOB_TEMPLATE, POOL, PYTHON_VARIABLE, create_pool

POLL_SECONDS = 3


def work(queue: str, suites: Mapping[str, Path], home: str) -> None:
    offer(suites, home)
    os.chdir(prefect_folder(home))
    os.environ[PYTHON_VARIABLE] = sys.executable
    os.environ["PREFECT_FLOWS_HEARTBEAT_FREQUENCY"] = str(HEARTBEAT_SECONDS)
    create_pool()
    # One flow run at a time, since the host measures one thing at a time.
    worker = ProcessWorker(POOL, [queue], f"{queue} on {socket.gethostname()}", limit=1, base_job_template=JOB_TEMPLATE)
    with temporary_settings(
        set_defaults={PREFECT_WORKER_QUERY_SECONDS: POLL_SECONDS, PREFECT_WORKER_PREFETCH_SECONDS: 0}
    ):
        asyncio.run(until_stopped(worker.start(printer=lambda *words: None)))
