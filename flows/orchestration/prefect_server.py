"""Finds a Prefect server or starts one. Nothing here imports Prefect, which reads its settings on import."""

import base64
import json
import os
import secrets
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from flows.system.process import process_group
from warehouse.errors import InputError, RunError
from warehouse.home import local_folder

LOOPBACK = "127.0.0.1"
START_SECONDS = 300
STOP_SECONDS = 15
# Lower still, and the server stops answering while a build has every core.
NICENESS = 5

# A flow says what matters on the terminal itself; Prefect's own lines are in its log.
_QUIET = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL", "PREFECT_INTERNAL_LOGGING_LEVEL": "CRITICAL"}
_CLIENT = {
    "DO_NOT_TRACK": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
    # Enough for a busy SQLite. With five, a server that has been stopped costs a minute a request.
    "PREFECT_CLIENT_MAX_RETRIES": "3",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "false",
}
# Batching task states, and leaving automations off, cuts the server's CPU time for a task to a seventh.
_SERVER = {
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_SERVER_UI_API_URL": "/api",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_READ_BATCH_SIZE": "200",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "200",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "1",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
}
_FOR_ONE_FLOW = {
    "PREFECT_SERVER_UI_ENABLED": "false",
    **{
        f"PREFECT_SERVER_SERVICES_{service}_ENABLED": "false"
        for service in ("SCHEDULER", "LATE_RUNS", "FOREMAN", "PAUSE_EXPIRATIONS", "CANCELLATION_CLEANUP", "REPOSSESSOR")
    },
}


@dataclass(frozen=True)
class Server:
    """A Prefect server. `login` is None for the user's own, and a `temporary` one stops with this process."""

    api_url: str
    login: str | None = None
    temporary: bool = False

    @property
    def ui_url(self) -> str:
        return self.api_url.removesuffix("/").removesuffix("/api")


# The temporary server that this process has started, while it runs. Flows within its `with` share it.
_own_server: ContextVar[Server | None] = ContextVar("own_server", default=None)


def prefect_folder(home: str) -> Path:
    folder = local_folder(home) / "prefect"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def running_server(home: str) -> Server | None:
    """The user's own server, else the one that `serve` started for this home. Prefect is set up to use it."""
    os.environ.update(_QUIET | dict(os.environ))
    if own := os.environ.get("PREFECT_API_URL"):
        return Server(own)
    folder = prefect_folder(home)
    # `serve` holds the lock while it lives, so the password never goes to whoever has its port now.
    with suppress(Timeout), FileLock(folder / "serve.lock", timeout=0):
        return None
    with suppress(OSError, ValueError):
        server = Server(json.loads((folder / "server.json").read_text())["api_url"], login_of(folder))
        if _answers(server):
            return _use(server, folder)
    return None


@contextmanager
def any_server(home: str) -> Iterator[Server]:
    """A running server, else a temporary one on the home's database, where `serve` will show its flow runs."""
    if server := _own_server.get() or running_server(home):
        yield server
        return
    print("Starting a Prefect server for this run; `benchhouse serve` keeps one up.", file=sys.stderr, flush=True)
    with _started(prefect_folder(home), LOOPBACK, _free_port(LOOPBACK, 0), temporary=True) as server:
        token = _own_server.set(server)
        try:
            yield server
        finally:
            _own_server.reset(token)


@contextmanager
def lasting_server(home: str, bind: str, port: int) -> Iterator[Server]:
    """The user's own server, else a new one that `run` and `worker` in this home will find."""
    folder = prefect_folder(home)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / "serve.lock", timeout=1))
        except Timeout:
            raise InputError(
                "`benchhouse serve` is running for this home already",
                source=home,
                remedy="Stop it, and name all suites in one command.",
            ) from None
        (folder / "server.json").unlink(missing_ok=True)
        if not (server := running_server(home)):
            server = stack.enter_context(_started(folder, bind, _free_port(bind, port), temporary=False))
            (folder / "server.json").write_text(json.dumps({"api_url": server.api_url}))
            stack.callback((folder / "server.json").unlink, missing_ok=True)
        yield server


@contextmanager
def _started(folder: Path, bind: str, port: int, *, temporary: bool) -> Iterator[Server]:
    address = LOOPBACK if bind == "0.0.0.0" else bind
    log = folder / "server.log"
    with ExitStack() as stack:
        # Two servers must not create the database at once.
        with FileLock(folder / "start.lock"), log.open("w" if not temporary else "a") as output:
            server = _use(Server(f"http://{address}:{port}/api", login_of(folder), temporary), folder)
            env = _SERVER | {"PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": server.ui_url} | dict(os.environ)
            env |= {"PREFECT_SERVER_API_AUTH_STRING": server.login or ""} | (_FOR_ONE_FLOW if temporary else {})
            for name in (*_QUIET, "PYTHONDONTWRITEBYTECODE"):
                env.pop(name, None)
            argv = [sys.executable, "-P", "-m", "prefect", "server", "start", "--host", bind, "--port", str(port)]
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.STDOUT}
            process = stack.enter_context(process_group(argv, grace=STOP_SECONDS, cwd=folder, env=env, **streams))
            deadline = time.monotonic() + START_SECONDS
            while not _answers(server):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RunError("the Prefect server did not start", source=str(log), remedy="That log says why.")
                time.sleep(0.1)
        _lower_priority(process.pid)
        yield server


def _use(server: Server, folder: Path) -> Server:
    os.environ.update(_CLIENT, PREFECT_HOME=str(folder), PREFECT_API_URL=server.api_url)
    os.environ["PREFECT_API_AUTH_STRING"] = server.login or ""
    _bypass_proxies(server.ui_url.split("/")[2].rpartition(":")[0])
    return server


def _bypass_proxies(host: str) -> None:
    """A company's proxy cannot reach our server. Task states go over a websocket, which takes any of the proxies."""
    if any(name.lower().endswith("_proxy") and name.lower() != "no_proxy" for name in os.environ):
        exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
        if exempt != "*" and host not in exempt.split(","):
            os.environ["no_proxy"] = ",".join(filter(None, [exempt, host]))


def login_of(folder: Path) -> str:
    if chosen := os.environ.get("PREFECT_SERVER_API_AUTH_STRING"):
        return chosen
    path = folder / "password"
    if not path.exists() or not path.read_text().strip():
        path.touch(mode=0o600)
        path.write_text(f"admin:{secrets.token_urlsafe(18)}\n")
    return path.read_text().strip()


def _answers(server: Server) -> bool:
    credentials = base64.b64encode((server.login or "").encode()).decode()
    request = urllib.request.Request(
        f"{server.api_url}/admin/version", headers={"Authorization": f"Basic {credentials}"}
    )
    # Only the plain handler: no proxies, and no time spent on loading certificates.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPHandler())
    try:
        with opener.open(request, timeout=30) as response:
            return bool(response.status == 200)
    except OSError:
        return False


def _free_port(bind: str, port: int) -> int:
    with listen(bind, port) as listener:
        return int(listener.getsockname()[1])


def listen(bind: str, port: int) -> socket.socket:
    try:
        return socket.create_server((bind, port))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(f"cannot listen on {bind}:{port}: {cause}", remedy="Choose another --port.") from None


def _lower_priority(pid: int) -> None:
    """Even an idle server would take time from a benchmark. Linux sets priority by thread and by session."""
    with suppress(OSError, psutil.Error):
        for thread in [thread.id for thread in psutil.Process(pid).threads()] if psutil.LINUX else [pid]:
            os.setpriority(os.PRIO_PROCESS, thread, NICENESS)
        Path(f"/proc/{pid}/autogroup").write_text(str(NICENESS))
