"""What an alert says. test_serve.py sends one from a schedule."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from tests.verdicts.landing import Lab, case
from warehouse.store.database import Database

pytestmark = pytest.mark.usefixtures("api")


@pytest.mark.parametrize(
    ("before", "tags", "caveat"),
    [
        ((1, 1.01), {}, ""),
        ((1.005,), {}, ". A side has one run and little history, so this may be noise"),
        ((1, 1.01), {"busy": "true", "rustc": "1.81"}, ". The runs also differ in busy, rustc"),
    ],
)
def test_an_alert_has_its_caveats_and_is_escaped_only_for_chat(home, monkeypatch, capsys, before, tags, caveat):
    # Not before `api` has started: Prefect keeps the settings that it is imported with.
    from flows.reporting import alerts

    lab, events = Lab(home), []
    for value in before:
        lab.run(case("Vec<u8>", value), label="a", tags={"rustc": "1.80"})
    for value in (2, 2.01, 2.02):
        lab.run(case("Vec<u8>", value), label="b", tags=tags)
    lab.land()
    monkeypatch.setattr(alerts, "emit_event", lambda *_, payload: events.append(payload))
    suite, plan = SimpleNamespace(name="kernels", webhook=None), SimpleNamespace(revision=SimpleNamespace(commit=None))
    invocation = SimpleNamespace(id="night", flow_run_id="night", local_home=home, suite=suite, plan=plan)
    with Database(home) as database:
        alerts.alert(invocation, database.query("FROM ab_delta('a', 'b')"), database)
    assert [event["text"] for event in events] == [f"kernels: 1 benchmark slower: Vec&lt;u8&gt; +100.0%{caveat}"]
    assert f"Vec<u8> +100.0%{caveat}\n" in capsys.readouterr().err


@pytest.fixture
def webhook():
    """Answers as Discord does, and keeps what it has taken and the number of requests."""
    state = SimpleNamespace(requests=0, taken=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.requests += 1
            state.taken += [body] * (is_fit := 0 < len(body.get("content", "")) <= 2000)
            self.send_response(204 if is_fit else 400)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        state.address = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()


def test_a_refused_alert_waits_for_another_address_and_a_huge_one_gets_through(home, webhook):
    from flows.reporting import alerts

    row = {"verdict": "slower", "is_primary": True, "runs_a": 3, "runs_b": 3, "differences": [], "params": {}}
    row |= dict.fromkeys(("backend", "host", "device", "metric", "unit"), "x") | {"value_a": 1, "value_b": 2}
    rows = [row | {"benchmark": f"{n}_{'b' * 900}", "series_id_b": n, "delta_pct": 100} for n in range(2000)]

    def night(path):
        suite = SimpleNamespace(name="kernels", webhook=webhook.address + path)
        plan = SimpleNamespace(revision=SimpleNamespace(commit=None))
        with Database(home) as database:
            invocation = SimpleNamespace(id="night", flow_run_id="night", local_home=home, suite=suite, plan=plan)
            alerts.alert(invocation, rows, database)

    night("/other"), night("/other")
    assert (webhook.requests, webhook.taken) == (1, [])
    night("/api/webhooks/1/x"), night("/api/webhooks/1/x")
    assert (webhook.requests, len(webhook.taken[0]["regressions"])) == (2, 2000)
