"""The live server: who may ask, what it starts, and when it waits."""

import gc
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import psutil
import pytest
from playwright.sync_api import expect

from flows.lab.dashboard.guard import OWN_PAGE_HEADER
from flows.system import locks
from flows.system.waiting import MACHINE
from tests.dashboard.sites import LOGIN, client_of, serving, visiting
from tests.lab.support import Background, wait_for
from tests.verdicts.landing import case
from warehouse.readers.records import Case, Metric

pytestmark = pytest.mark.slow
SLOWED = "SELECT run_id, series_id FROM history WHERE commit_sha = $1"


@pytest.fixture
def server(lab, home, sql):
    """Twelve nights with a step at c8. It notes the flow runs that it would start."""
    for depth in range(12):
        lab.commit(depth, case("a b", (1 + (depth >= 8)) * (1 + depth % 3 / 100), {"size": "8"}), suite="kernels")
    lab.land()
    started = []
    with (
        serving(home, suites=["kernels"], start=lambda *flow_run: started.append(flow_run) or "id") as address,
        client_of(address) as client,
    ):
        (step,) = sql(SLOWED, "c8")
        point = {"run": step["run_id"], "series": step["series_id"]}
        yield SimpleNamespace(address=address, client=client, started=started, point=point)


def requests_to(server):
    return {
        "answers/runs": {"keys": [[]]},
        "console": {"sql": "FROM runs"},
        **dict.fromkeys(("actions/rerun", "actions/bisect", "actions/accept"), server.point),
    }


def test_without_the_login_nothing_is_read_or_started(server, sql):
    for login in (None, (LOGIN[0], "wrong"), ("", "")):
        with httpx.Client(base_url=server.address, auth=login, headers={OWN_PAGE_HEADER: "1"}, trust_env=False) as bare:
            answers = [bare.get(path) for path in ("", "index.html", "files/app.js", "answers/runs", "nowhere")]
            answers += [bare.post(path, json=body) for path, body in requests_to(server).items()]
        assert {(answer.status_code, "kernels" in answer.text) for answer in answers} == {(401, False)}
    assert server.client.get("", headers={"Host": "elsewhere.example"}).status_code == 403
    assert (server.started, sql("FROM acceptances")) == ([], [])
    assert "kernels" in server.client.post("answers/runs", json={"keys": [[]]}).text


def test_another_sites_page_starts_nothing_although_the_browser_has_the_login(server, page, sql, tmp_path):
    (tmp_path / "index.html").write_text("<form method=post enctype=text/plain target=sink></form><iframe name=sink>")
    attempts = """async ([address, requests]) => {
        const read = [];
        for (const [path, body] of Object.entries(requests)) {
            const request = {method: "POST", credentials: "include", body: JSON.stringify(body)};
            for (const more of [{}, {mode: "no-cors"}, {headers: {"X-Benchhouse": "1"}}])
                read.push(await fetch(address + path, {...request, ...more}).then((answer) => answer.text(), () => ""));
        }
        Object.assign(document.forms[0], {action: address + "actions/rerun"}).submit();
        await new Promise((loaded) => (document.querySelector("iframe").onload = loaded));
        return read.join("");
    }"""
    credentials = dict(zip(("username", "password"), LOGIN, strict=True))
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as other,
        page.context.browser.new_context(http_credentials=credentials) as context,
    ):
        threading.Thread(target=other.serve_forever, daemon=True).start()
        tab = context.new_page()
        assert "frame-ancestors 'none'" in tab.goto(server.address).headers["content-security-policy"]
        tab.goto(f"http://127.0.0.1:{other.server_port}/")
        assert tab.evaluate(attempts, [server.address, requests_to(server)]) == ""
        asked = []
        tab.on("request", lambda request: asked.append(request.url.removeprefix(server.address)))
        with tab.expect_response(lambda response: "answers/views" in response.url):
            tab.evaluate("address => { location = address + '#/sql?q=SELECT 1' }", server.address)
        assert "console" not in asked
        other.shutdown()
    assert (server.started, sql("FROM acceptances")) == ([], [])


def test_a_request_names_what_is_stored_and_nothing_else(server, lab, sql):
    (good,), edited = sql(SLOWED, "c2"), lab.commit(12, 1, suite="kernels", dirty=True)
    lab.land()
    for action, body, why in [
        ("rerun", server.point | {"ref": "main; id"}, "Extra inputs"),
        ("rerun", {"run": "' OR 1=1 --"}, "no such run"),
        ("rerun", {"run": edited}, "edits"),
        ("bisect", server.point, "no such run"),
        ("bisect", server.point | {"earlier_run": server.point["run"]}, "same commit"),
    ]:
        refused = server.client.post(f"actions/{action}", json=body)
        assert (refused.status_code, why in refused.json()["refusal"]) == (400, True), refused.text
    assert server.started == []
    for action in ("rerun", "bisect"):
        server.client.post(f"actions/{action}", json=server.point | {"earlier_run": good["run_id"]}).raise_for_status()
    assert server.started == [
        ("benchmark", "kernels", {"ref": "c8", "backends": ["rust"], "benchmarks": ["a b"]}),
        (
            "bisect",
            "kernels",
            {"good": "c2", "bad": "c8", "benchmark": "a b", "params": ["size=8"], "backends": ["rust"]},
        ),
    ]


def test_a_point_stands_for_its_own_series_alone(server, lab, sql):
    for depth in range(12):
        level = (1 + (depth >= 8)) * (1 + depth % 3 / 100)
        metrics = [Metric(value=level, estimator="mean"), Metric("memory", "B", value=level, estimator="mean")]
        lab.commit(depth, *(Case("two", metrics, {"threads": threads}) for threads in "48"), suite="other")
    lab.land()
    rows = sql("FROM history WHERE params['threads'] = '4' AND commit_sha IN ('c7', 'c8') ORDER BY metric, position")
    before, memory, _, time = ({"run": row["run_id"], "series": row["series_id"]} for row in rows)
    assert "primary metric" in server.client.post("actions/bisect", json=memory | {"earlier_run": before["run"]}).text
    server.client.post("actions/accept", json=time).raise_for_status()
    assert sql("SELECT series_id FROM acceptances") == [{"series_id": time["series"]}]


def test_a_selector_is_never_a_file(server, tmp_path, sql):
    (tmp_path / "private.csv").write_text("benchmark,value,unit\nsecret,1,ms\n")
    answer = server.client.post("answers/compare", json={"keys": [[str(tmp_path / "private.csv"), "latest"]]})
    assert "no run matches" in answer.text and not sql("FROM results WHERE benchmark = 'secret'")


def test_a_step_is_accepted_from_its_point_and_taken_back(server, page, sql):
    with visiting(page, server.address) as visitor:
        visitor.open("")
        visitor.follow(".card h3 a")
        visitor.page.get_by_role("button", name="Accept").click()
        visitor.page.keyboard.type("worth it\n")
        assert "c8 was accepted: worth it" in visitor.after(visitor.page.get_by_text("Refresh the page").click)
        visitor.page.get_by_role("button", name="Take the acceptance back").click()
        expect(visitor.page.locator(".outcome")).to_contain_text("1 change will alert again", timeout=60_000)
    assert [row["is_accepted"] for row in sql("FROM acceptances ORDER BY decided_at")] == [True, False]


def test_pages_wait_while_the_machine_measures_and_then_show_the_new_run(server, page, lab):
    with visiting(page, server.address) as visitor:
        assert "12 runs" in visitor.open("")
        while not (measuring := locks.try_lock(MACHINE, "measuring kernels")):
            pass
        with measuring:
            assert {server.client.post(path, json=body).status_code for path, body in requests_to(server).items()} == {
                503
            }
            visitor.page.reload()
            expect(visitor.page.locator("#measuring")).to_contain_text("measuring kernels", timeout=60_000)
            lab.commit(12, case("a b", 4, {"size": "8"}), suite="kernels")
            lab.land()
        text = visitor.text()
        assert "13 runs" in text and "Suspects in the newest runs" in text
        expect(visitor.page.locator("#measuring")).to_be_hidden()


def test_an_idle_server_keeps_no_forgotten_bytes_from_being_deleted(server, cli):
    server.client.post("answers/changes", json={"keys": [[]]}).raise_for_status()
    assert cli("forget", server.point["run"]).code == 0
    # This process's own landings hold the files until they are collected.
    gc.collect()
    # The server may still be preparing for its first visitor.
    wait_for(lambda: "Others may be reading" not in cli("compact").err)
    assert server.point["run"] not in server.client.post("answers/runs", json={"keys": [[]]}).text


def test_the_command_serves_on_loopback_without_prefect(lab, tmp_path):
    lab.run(1, label="landed")
    lab.land()
    command = Background(["dashboard", "--serve", "--port", 0], tmp_path / "output.txt")
    try:
        address, name, password = command.says(r"Dashboard: +(\S+)\nLog in with (\w+):(\S+)").groups()
        with client_of(address) as client:
            assert "landed" in client.post("answers/runs", json={"keys": [[]]}, auth=(name, password)).text
        process = psutil.Process(command.process.pid)
        assert {each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
        assert not [mapped for mapped in process.memory_maps() if "prefect" in mapped.path or "polars" in mapped.path]
        command.ctrl_c()
        assert (command.exit_code(), "Traceback" in command.output) == (0, False), command.output
    finally:
        command.end()
