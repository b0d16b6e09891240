"""Listens for the live dashboard, in a thread of its own."""

import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn

from flows.lab.dashboard.app import Dashboard, Live
from flows.lab.dashboard.guard import Guard
from flows.orchestration.prefect_server import LOOPBACK, listen, login_of, prefect_folder
from warehouse.errors import InputError
from warehouse.reports.dashboard.page import Settings

DEFAULT_PORT = 4201


def browser_login(login: str) -> str:
    """A browser asks for a name and a password."""
    return login if ":" in login else f"admin:{login}"


def listening(bind: str, port: int, *, or_any: bool) -> socket.socket:
    if or_any:
        with suppress(InputError, OverflowError):
            return listen(bind, port)
    return listen(bind, 0 if or_any else port)


@contextmanager
def served(live: Live, listener: socket.socket, login: str) -> Iterator[str]:
    """Gives the dashboard's address. At the end, it waits for the queries that are under way."""
    host, port = listener.getsockname()
    dashboard = Dashboard(live)
    app = Guard(dashboard.app, login, is_local=host == LOOPBACK)
    # Requests would drown the flows' output.
    options = uvicorn.Config(app, lifespan="off", ws="none", log_config=None, access_log=False, proxy_headers=False)
    server = uvicorn.Server(options)
    threads = threading.Thread(target=server.run, args=([listener],)), threading.Thread(target=dashboard.prepare)
    with listener:
        for thread in threads:
            thread.start()
        try:
            yield f"http://{LOOPBACK if host == '0.0.0.0' else host}:{port}/"
        finally:
            server.should_exit = True
            for thread in threads:
                thread.join()


def serve_alone(
    home: str, settings: Settings, bind: str | None, port: int | None, on_ready: Callable[[str, str], None]
) -> None:
    """Serves without Prefect, until Ctrl-C or SIGTERM. `on_ready` gets the address and the login."""
    login = browser_login(login_of(prefect_folder(home)))
    listener = listening(bind or LOOPBACK, DEFAULT_PORT if port is None else port, or_any=port is None)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    live = Live(home, settings, repository=Path.cwd(), follows_git=True)
    with served(live, listener, login) as address, suppress(KeyboardInterrupt):
        on_ready(address, login)
        threading.Event().wait()
