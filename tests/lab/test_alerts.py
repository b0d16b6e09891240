"""What an alert says, and how it is delivered. test_serve.py sends one from a schedule."""

import json
from pathlib import Path

import pytest

from flows.alerting.outbox import Outbox
from flows.reporting.links import commit_address
from tests.lab.support import commit, git

PAYLOAD = {"text": "k: Vec&lt;u8&gt; &lt;!channel&gt; @everyone\nhttp://x/a_b_", "suite": "k", "status": "confirmed"}
ROW = dict.fromkeys(("backend", "host", "device", "metric", "unit", "finding_id", "reason", "run_id"), "x") | {
    "suite": "kernels",
    "status": "confirmed",
    "benchmark": "Vec<u8>",
    "name": "Vec<u8>",
    "params": {},
    "value_before": 1,
    "value_after": 2,
    "delta_pct": 100,
    "cause": "ROPE",
    "subject": "Tell <!channel>",
    "author": "Test",
    **dict.fromkeys(("commit_sha", "bad_sha"), "b" * 40),
    **{"good_sha": "a" * 40, "fixed_sha": None, "untested_shas": []},
}


@pytest.mark.usefixtures("api")
def test_an_alert_names_and_links_the_commit_and_a_huge_one_fits_an_event(home, monkeypatch):
    # Not before `api` has started: Prefect keeps the settings that it is imported with.
    from flows.alerting.alerts import alert_payload, within_an_event

    commit({}), git("remote", "add", "origin", "git@forge.example:lab/kernels.git")
    monkeypatch.setenv("BENCHHOUSE_DASHBOARD_URL", "https://lab.example/")
    assert alert_payload(Path.cwd(), str(home), [ROW])["text"].split("\n") == [
        'kernels: 1 benchmark slower at bbbbbbb "Tell &lt;!channel&gt;" by Test: Vec&lt;u8&gt; +100.0%. Cause: ROPE.',
        f"https://forge.example/lab/kernels/commit/{'b' * 40}",
        "https://lab.example/",
    ]
    huge = alert_payload(Path.cwd(), str(home), [ROW | {"benchmark": "b" * 900, "name": "b" * 900}] * 2000)
    assert (len(huge["regressions"]), len(huge["text"]) < 2000) == (2000, True)
    assert 400_000 < len(json.dumps(within_an_event(huge))) < 600_000


@pytest.mark.parametrize(
    ("remote", "page"),
    [
        ("https://user:s3cret@forge.example:8443/a/b.git", "https://forge.example:8443/a/b/commit/abc"),
        ("ssh://git@forge.example:2222/a/b/c", "https://forge.example/a/b/c/commit/abc"),
        ("git@bitbucket.org:a/b.git", "https://bitbucket.org/a/b/commits/abc"),
        ("/srv/git/b.git", None),
        ("../b", None),
    ],
)
def test_a_commits_page_is_found_from_the_remote_and_holds_no_login(remote, page):
    commit({}), git("remote", "add", "origin", remote)
    assert commit_address(Path.cwd(), "abc") == page


def test_each_address_gets_an_alert_once_and_one_that_refuses_is_not_asked_again(webhook, capsys):
    def outbox(path):
        return Outbox(Path("alerts"), webhook.address + path, [webhook.address.replace("http", "json")])

    outbox("/other").add("one", PAYLOAD)
    outbox("/other").deliver(), outbox("/other").deliver()
    (notified,) = webhook.taken
    assert (webhook.requests, webhook.address in capsys.readouterr().err) == (2, False)
    assert notified["message"].splitlines() == ["k: Vec<u8> <\u200b!channel> @\u200beveryone", "http://x/a_b_"]
    outbox("/api/webhooks/1").deliver(), outbox("/api/webhooks/1").deliver()
    assert (webhook.requests, list(Path("alerts").iterdir())) == (3, [])
    assert webhook.taken[1]["content"] == "k: Vec\\<u8> \\<!channel> @everyone\nhttp://x/a_b_"


def test_an_alert_waits_while_its_address_is_unset_or_unknown(webhook, monkeypatch, capsys):
    outbox = Outbox(Path("alerts"), None, ["${CHAT}"])
    outbox.add("one", PAYLOAD), outbox.deliver()
    assert "CHAT is not set" in capsys.readouterr().err
    monkeypatch.setenv("CHAT", "pigeon://roof"), outbox.deliver()
    assert "it is no Apprise URL" in capsys.readouterr().err
    monkeypatch.setenv("CHAT", webhook.address.replace("http", "json")), outbox.deliver()
    assert len(webhook.taken) == 1
