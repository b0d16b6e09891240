import json
import os
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from flows.orchestration.prefect_server import lasting_server
from tests.lab.support import Api, Background, script


@pytest.fixture(scope="session")
def real_server(tmp_path_factory):
    """One real Prefect server for all flows that run in this process. Prefect reads its settings on import."""
    before, home = dict(os.environ), tmp_path_factory.mktemp("prefect-server")
    with lasting_server(str(home), "127.0.0.1", 0) as server:
        import prefect  # noqa: F401

        settings = {name: value for name, value in os.environ.items() if before.get(name) != value}
        for name in settings.keys() - before.keys():
            del os.environ[name]
        yield Api(server.api_url, server.login), settings
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        APILogWorker.drain_all()
        EventsWorker.drain_all()


@pytest.fixture
def api(real_server, monkeypatch):
    """Points this test's commands at that server, as a user with PREFECT_API_URL would."""
    client, settings = real_server
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    return client


@pytest.fixture
def start(tmp_path_factory):
    """Starts benchhouse commands in the background, and ends them after the test."""
    with ExitStack() as started:

        def begin(*arguments, **options):
            command = Background(arguments, tmp_path_factory.mktemp("command") / "output.txt", **options)
            started.callback(command.end)
            return command

        yield begin


@pytest.fixture
def tool(tmp_path_factory, monkeypatch):
    """Puts a shell script on PATH, in place of the tool for hardware that is not here."""
    folder = tmp_path_factory.mktemp("bin")
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    return lambda name, text: script(folder / name, text)


@pytest.fixture
def webhook():
    """Answers as Discord does, and takes Apprise's JSON too. Keeps what it has taken, and counts requests."""
    state = SimpleNamespace(requests=0, taken=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.requests += 1
            state.taken += [body] * (is_fit := 0 < len(body.get("content", body.get("message", ""))) <= 2000)
            self.send_response(204 if is_fit else 400)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        state.address = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()
