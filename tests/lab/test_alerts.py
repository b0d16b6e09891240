"""What an alert says. test_serve.py sends one from a schedule."""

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
    from flows import alerts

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
