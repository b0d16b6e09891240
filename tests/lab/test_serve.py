"""`benchhouse serve` and `worker`: one real lab for the module, driven through Chromium and the REST API."""

import json
import os
import re
import signal
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import psutil
import pytest

from tests.dashboard.sites import Visitor
from tests.lab.support import PYTHON, Api, Background, commit, git, is_gone, pid_in, prints, wait_for, write_suite

NEW_YEAR = 'schedule = "0 0 1 1 *"\n'
NOISY = "import random; print(f\"benchmark,value,unit\\nb,{float(open('level').read()) + random.random() / 20},ms\")"


@dataclass
class Lab:
    folder: Path
    environment: dict
    posted: list
    serve: Background = None
    api: Api = None
    years_fired: int = 0

    def open(self):
        suites = ["kernels", "slow", "minutely", "nightly", "spread", "held", "history"]
        self.serve = Background(
            ["serve", *suites, "--port", 0], self.folder / "serve.txt", cwd=self.folder, env=self.environment
        )
        address, login = self.serve.says(r"(?s)Prefect UI: (\S+)/v2/\nLog in with (\S+).*Serving").groups()
        self.api = Api(f"{address}/api", login)

    def fire(self, name, times=1):
        """Has Prefect's scheduler fill in runs for past New Year's Days, and returns them, oldest first."""
        first, self.years_fired = 1990 + self.years_fired, self.years_fired + times
        span = {"start_time": f"{first - 1}-12-30T00:00:00Z", "end_time": f"{first + times - 1}-01-03T00:00:00Z"}
        self.api.post(
            f"/deployments/{self.api.deployment(name)['id']}/schedule", **span, min_runs=times, max_runs=times
        )
        due = {"expected_start_time": {"after_": span["start_time"], "before_": span["end_time"]}}
        return [run["id"] for run in self.api.post("/flow_runs/filter", flow_runs=due, sort="EXPECTED_START_TIME_ASC")]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder, posted = tmp_path_factory.mktemp("lab"), []

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    webhook = HTTPServer(("127.0.0.1", 0), Webhook)
    threading.Thread(target=webhook.serve_forever, daemon=True).start()
    two = f'[backends.rust]\nrun = "{prints(2)}"\n[backends.torch]\nrun = "{prints(3)}"\n'
    write_suite(two, folder / "kernels")
    commit({}, cwd=folder / "kernels")
    write_suite(
        NEW_YEAR + f'[backends.x]\nrun = "test -e hang && echo $$ > pid && sleep 600; {prints()}"',
        folder / "slow",
        "slow",
    )
    write_suite(
        f'schedule = "* * * * *"\ntimezone = "Asia/Kathmandu"\n[backends.x]\nrun = "{prints()}"',
        folder / "minutely",
        "minutely",
    )
    waits = f"touch started; until test -e go; do sleep 0.1; done; {prints()}"
    write_suite(NEW_YEAR + f'[backends.x]\nrun = "{waits}"', folder / "held", "held")
    following = 'follow = "origin/main"\nwebhook = "${ALERT_URL}"\n'
    write_suite(NEW_YEAR + following + f'[backends.x]\nrun = "{PYTHON} bench.py"', folder / "upstream", "nightly")
    commit({"bench.py": NOISY, "level": "10"}, cwd=folder / "upstream")
    git("clone", "upstream", "nightly", cwd=folder)
    write_suite(two, folder / "spread", "spread")
    write_suite(f'[backends.x]\nrun = "{PYTHON} -S bench.py"', folder / "history", "history")
    for number, level in enumerate(["10", "10", "13", "13"]):
        commit({"bench.py": NOISY, "level": level}, f"change {number}", cwd=folder / "history")
    # A user's own package of this name must not be taken for ours.
    (folder / "flows").mkdir()
    (folder / "flows/__init__.py").write_text("raise SystemExit('the wrong flows')")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")} | {
        "BENCHHOUSE_HOME": str(folder / "home"),
        "BENCHHOUSE_LOCK_DIR": str(folder / "locks"),
        "BENCHHOUSE_CACHE_DIR": str(folder / "cache"),
        "ALERT_URL": f"http://127.0.0.1:{webhook.server_port}/hook",
    }
    lab = Lab(folder, environment, posted)
    with ExitStack() as stack:
        stack.callback(webhook.shutdown)
        stack.callback(lambda: lab.serve.end())
        lab.open()
        yield lab


@pytest.fixture
def sql(lab):
    from warehouse.store.database import Database

    def query(text, *parameters):
        with Database(lab.folder / "home") as database:
            return list(database.query(text, *parameters))

    return query


@pytest.fixture
def ui(lab, page):
    page.set_default_timeout(60_000)
    page.goto(lab.api.url.removesuffix("api") + "v2/")
    page.locator("input[type=password]").fill(lab.api.login)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Deployments").click()
    return page


def answered(ui, address, action):
    """The server's answer to an action. The UI gives up when SQLite is busy, where a person would click again."""
    for _ in range(5):
        with ui.expect_response(address) as request:
            action()
        if request.value.status != 503:
            break
    assert request.value.ok, request.value.text()
    return request.value.json()


def open_form(lab, ui, suite, flow="benchmark"):
    ui.goto(f"{lab.api.url.removesuffix('api')}v2/deployments/deployment/{lab.api.deployment(suite, flow)['id']}")
    ui.get_by_role("button", name="Run", exact=True).click()
    ui.get_by_role("menuitem", name="Custom run").click()


def submitted(ui, **fields):
    """The id of the flow run that the open form starts."""
    for name, text in fields.items():
        ui.get_by_role("textbox", name=re.compile(rf"^{name}\b")).fill(text)
    return answered(ui, "**/create_flow_run", ui.get_by_role("button", name="Submit").click)["id"]


def test_a_comparison_starts_from_the_form_and_its_repeats_are_one_task(lab, ui, sql):
    open_form(lab, ui, "history")
    flow_run = submitted(ui, ref="main", against="main~3", label="tiles")
    assert lab.api.ended(flow_run)["type"] == "COMPLETED"
    sha = git("rev-parse", "--short=7", "main", cwd=lab.folder / "history")
    assert re.fullmatch(rf"history .*{sha}.* tiles", lab.api.get(f"/flow_runs/{flow_run}")["name"])
    artifact = lab.api.artifacts(flow_run)["history-comparison"]
    assert "1 slower" in artifact and lab.serve.says(r"Dashboard: +(\S+)")[1] in artifact
    assert len(sql("FROM runs WHERE flow_run_id = $1", flow_run)) >= 12
    assert len(lab.api.tasks(flow_run)) == 14


def test_a_bisection_starts_from_the_form_and_names_the_commit(lab, ui):
    open_form(lab, ui, "history", "bisect")
    flow_run = submitted(ui, good="main~3", bad="main", benchmark="b")
    state = lab.api.ended(flow_run)
    assert (state["type"], "change 2" in state["message"]) == ("COMPLETED", True), state["message"]
    ui.goto(f"{lab.api.url.removesuffix('api')}v2/runs/flow-run/{flow_run}")
    ui.get_by_role("tab", name="Artifacts").click()
    ui.get_by_text("change 2").first.wait_for()


def test_a_backfill_and_an_investigation_have_deployments(lab, sql):
    assert lab.api.ended(lab.api.start("history", "backfill", commits="main~3..main"))["type"] == "COMPLETED"
    assert lab.api.ended(flow_run := lab.api.start("history", "investigate"))["message"] == "Findings: 1 confirmed."
    assert "change 2" in lab.api.artifacts(flow_run)["history-findings"]
    assert sql("SELECT subject FROM findings WHERE suite = 'history'") == [{"subject": "change 2"}]


def test_a_run_from_the_command_line_can_be_retried_with_its_flags(lab, start, sql):
    flags = ["--backend", "torch", "--host", "desk", "--label", "typed"]
    assert start("run", lab.folder / "kernels", *flags, env=lab.environment).exit_code() == 0
    (first,) = sql("FROM runs WHERE label = 'typed'")
    assert retried(lab, first["flow_run_id"])["type"] == "COMPLETED"
    assert sql("SELECT backend, host FROM runs WHERE label = 'typed'") == [{"backend": "torch", "host": "desk"}] * 2


def test_a_custom_run_and_its_retry_each_land_a_run(lab, ui, sql):
    open_form(lab, ui, "kernels")
    ui.get_by_role("button", name="Select backends").click()
    assert ui.get_by_role("option").all_inner_texts() == ["rust", "torch"]
    ui.get_by_role("option", name="torch").click()
    ui.keyboard.press("Escape")
    flow_run = submitted(ui, ref="main", label="from-the-ui")
    assert lab.api.ended(flow_run)["type"] == "COMPLETED"
    commit({}, "newer", cwd=lab.folder / "kernels")

    def retry():
        ui.goto(f"{lab.api.url.removesuffix('api')}v2/runs/flow-run/{flow_run}")
        ui.get_by_role("button", name="Open menu").first.click()
        ui.get_by_role("menuitem", name="Retry").click()
        ui.get_by_role("button", name="Retry").click()

    answered(ui, "**/set_state", retry)
    wait_for(lambda: len(lab.api.of_flow_run("artifacts", flow_run)) == 2)
    ui.reload()
    ui.get_by_role("tab", name="Artifacts").click()
    ui.get_by_role("heading", name="kernels-results").first.click()
    ui.get_by_role("cell", name="3.000 ms").wait_for()

    runs = sql("FROM runs WHERE label = 'from-the-ui'")
    assert [(run["backend"], run["trigger"], run["flow_run_id"]) for run in runs] == [("torch", "ui", flow_run)] * 2
    assert len({run["invocation_id"] for run in runs}) == 2
    assert {(run["commit_sha"], run["branch"]) for run in runs} == {
        (git("rev-parse", "HEAD~1", cwd=lab.folder / "kernels"), "main")
    }


def retried(lab, flow_run):
    lab.api.post(f"/flow_runs/{flow_run}/set_state", state={"type": "SCHEDULED", "name": "AwaitingRetry"})
    return lab.api.ended(flow_run)


def test_retry_of_the_folder_measures_its_old_commit_and_refuses_lost_edits(lab, sql):
    folder = lab.folder / "kernels"
    sha = commit({}, cwd=folder)
    lab.api.ended(clean := lab.api.start("kernels", backends=["rust"]))
    (folder / "edit").write_text("1")
    lab.api.ended(edited := lab.api.start("kernels", backends=["rust"]))
    commit({}, cwd=folder)
    assert retried(lab, clean)["type"] == "COMPLETED"
    assert sql("SELECT commit_sha FROM runs WHERE flow_run_id = $1", clean) == [{"commit_sha": sha}] * 2
    assert "uncommitted changes that the folder no longer has" in retried(lab, edited)["message"]


@pytest.mark.parametrize("resumed", ["during the run", "after it"])
def test_pause_and_resume_land_every_repeat_once(lab, ui, sql, resumed):
    folder = lab.folder / "held"
    for name in ("go", "started"):
        (folder / name).unlink(missing_ok=True)
    flow_run = lab.api.start("held", repeats=3)
    wait_for((folder / "started").exists)

    def choose(action):
        ui.goto(f"{lab.api.url.removesuffix('api')}v2/runs/flow-run/{flow_run}")
        ui.get_by_role("button", name="Open menu").first.click()
        ui.get_by_role("menuitem", name=action).click()
        ui.get_by_role("button", name=action).last.click()

    answered(ui, "**/set_state", lambda: choose("Pause"))
    time.sleep(5)
    if resumed == "after it":
        (folder / "go").touch()
        wait_for(lambda: sql("FROM runs WHERE flow_run_id = $1", flow_run))
        time.sleep(8)
        assert len(sql("FROM runs WHERE flow_run_id = $1", flow_run)) == 1
    answered(ui, "**/resume", lambda: choose("Resume"))
    (folder / "go").touch()
    assert lab.api.ended(flow_run)["type"] == "COMPLETED"
    runs = sql("FROM runs WHERE flow_run_id = $1", flow_run)
    assert ([run["result_count"] for run in runs], len({run["invocation_id"] for run in runs})) == ([1] * 3, 1)


def test_an_edit_keeps_what_was_set_in_the_ui(lab):
    address = f"/deployments/{lab.api.deployment('held')['id']}"
    (own,) = lab.api.deployment("held")["schedules"]
    lab.api.send("PATCH", f"{address}/schedules/{own['id']}", {"active": False})
    lab.api.send("POST", f"{address}/schedules", [{"schedule": {"cron": "0 0 2 2 *"}}])
    chosen = {
        "parameters": {"repeats": 2, "backends": ["x"]},
        "tags": ["mine"],
        "description": "Mine.",
        "concurrency_limit": 1,
    }
    lab.api.send("PATCH", address, chosen)
    suite = lab.folder / "held/benchhouse.toml"
    suite.write_text(suite.read_text().replace("0 0 1 1 *", "0 0 3 3 *").replace("backends.x", "backends.y"))
    chosen["parameters"]["backends"] = []
    lab.serve.says("held/benchhouse.toml has changed")
    edited = lab.api.deployment("held")
    assert {row["schedule"]["cron"]: row["active"] for row in edited["schedules"]} == {
        "0 0 3 3 *": False,
        "0 0 2 2 *": True,
    }
    assert {key: edited[key] for key in chosen} | {
        "concurrency_limit": edited["global_concurrency_limit"]["limit"]
    } == chosen


def test_the_dashboard_is_served_and_leads_to_a_flow_that_has_ended(lab, browser):
    name, password = lab.api.login.split(":")
    page = browser.new_page(http_credentials={"username": name, "password": password})
    address = lab.serve.says(r"Dashboard: +(\S+)")[1]
    flow_run = lab.api.start("kernels", label="seen-on-the-dashboard")
    lab.api.ended(flow_run)
    assert {httpx.get(address, auth=auth, trust_env=False).status_code for auth in (None, (name, "x"))} == {401}
    visitor = Visitor(page, address)
    page.set_default_timeout(120_000)
    visitor.open("runs?q=seen-on-the-dashboard")
    visitor.follow("tbody a")

    page.get_by_role("link", name="Open or rerun in Prefect").click()
    page.locator("input[type=password]").fill(lab.api.login)
    page.keyboard.press("Enter")
    page.get_by_text("Completed", exact=True).first.wait_for()
    assert f"/flow-run/{flow_run}" in page.url
    assert httpx.get(address, headers={"Host": "elsewhere.example"}, trust_env=False).status_code == 403
    page.close()


def test_the_server_wants_its_password_and_listens_on_loopback_only(lab):
    assert httpx.post(f"{lab.api.url}/flow_runs/filter", trust_env=False).status_code == 401
    from_a_web_page = {"Origin": "http://elsewhere.example", "Access-Control-Request-Method": "POST"}
    assert (
        "access-control-allow-origin" not in lab.api.http.options("/flow_runs/filter", headers=from_a_web_page).headers
    )
    assert (lab.folder / "home/prefect/password").stat().st_mode & 0o077 == 0
    serve = psutil.Process(lab.serve.process.pid)
    sockets = [found for process in (serve, *serve.children()) for found in process.net_connections()]
    assert {found.laddr.ip for found in sockets if found.status == "LISTEN"} == {"127.0.0.1"}


def test_no_parameter_carries_a_command_a_path_or_a_git_option(lab):
    for parameters in ({"backends": ["rust; touch x"]}, {"suite_file": "/elsewhere"}, {"repeats": 0}):
        with pytest.raises(httpx.HTTPStatusError, match="409"):
            lab.api.start("kernels", **parameters)
    state = lab.api.ended(lab.api.start("kernels", ref=f"--output={lab.folder}/written"))
    assert (state["type"], "is not a commit" in state["message"]) == ("FAILED", True)
    assert not (lab.folder / "written").exists()
    assert "Traceback" not in lab.serve.output


def test_cancel_ends_the_benchmark_and_lands_it_as_cancelled(lab, sql):
    (lab.folder / "slow/hang").touch()
    flow_run = lab.api.start("slow")
    benchmark = pid_in(lab.folder / "slow/pid")
    lab.api.post(f"/flow_runs/{flow_run}/set_state", state={"type": "CANCELLING"})

    assert lab.api.ended(flow_run)["type"] == "CANCELLED"
    assert is_gone(benchmark)
    assert wait_for(lambda: sql("SELECT status FROM runs WHERE flow_run_id = $1", flow_run)) == [
        {"status": "cancelled"}
    ]


def test_a_pushed_slow_commit_leads_to_one_alert_that_names_it_and_its_revert_to_fixed(lab, sql):
    upstream = lab.folder / "upstream"
    investigations = {"deployment_id": {"any_": [lab.api.deployment("nightly", "investigate")["id"]]}}

    def night():
        (flow_run,) = lab.fire("nightly")
        state = lab.api.ended(flow_run)["name"]
        for investigation in lab.api.post("/flow_runs/filter", flow_runs=investigations):
            assert lab.api.ended(investigation["id"])["type"] == "COMPLETED"
        return state

    assert night() == "Completed"
    commit({}, cwd=upstream)
    slower = commit({"level": "13"}, "Check bounds", cwd=upstream)
    commit({}, cwd=upstream)
    assert (night(), night()) == ("Completed", "Skipped")
    assert (lab.folder / "nightly/level").read_text() == "10"
    (alert,) = lab.posted
    assert (alert["commit_sha"], alert["regressions"][0]["delta_pct"]) == (slower, pytest.approx(30, abs=1))
    assert f'{slower[:7]} "Check bounds" by Test' in alert["text"]
    assert alert["dashboard_url"].rstrip("/") == lab.serve.says(r"Dashboard: +(\S+)")[1].rstrip("/")

    git("revert", "--no-edit", slower, cwd=upstream)
    assert night() == "Completed"
    assert [(each["status"], each["fixed_sha"]) for each in lab.posted] == [
        ("confirmed", None),
        ("fixed", git("rev-parse", "HEAD", cwd=upstream)),
    ]
    assert sql("SELECT status FROM findings WHERE suite = 'nightly'") == [{"status": "fixed"}]
    for name, posted in zip(("regression", "fixed"), lab.posted, strict=True):
        events = lab.api.post("/events/filter", filter={"event": {"name": [f"benchhouse.{name}"]}})["events"]
        assert [event["payload"] for event in events if event["payload"]["suite"] == "nightly"] == [posted]
    assert sql("SELECT DISTINCT branch FROM runs WHERE suite = 'nightly'") == [{"branch": "main"}]


def test_a_schedule_fires_by_the_clock_and_an_edit_ends_it(lab, ui, sql):
    (run, *_) = wait_for(lambda: sql("FROM runs WHERE suite = 'minutely'"), 180)
    assert (run["trigger"], run["status"]) == ("schedule", "ok")
    ui.goto(f"{lab.api.url.removesuffix('api')}v2/runs/flow-run/{run['flow_run_id']}")
    lab.api.ended(run["flow_run_id"])
    ui.get_by_text("Completed", exact=True).first.wait_for()
    (schedule,) = lab.api.deployment("minutely")["schedules"]
    assert schedule["schedule"]["timezone"] == "Asia/Kathmandu"

    write_suite(f'[backends.renamed]\nrun = "{prints()}"', lab.folder / "minutely", "minutely")
    lab.serve.says("minutely/benchhouse.toml has changed")
    edited = lab.api.deployment("minutely")
    assert edited["schedules"] == []
    assert edited["parameter_openapi_schema"]["properties"]["backends"]["items"]["enum"] == ["renamed"]


def test_two_workers_take_their_own_queues_and_land_in_one_warehouse(lab, sql, start):
    write_suite(
        f"""
        [backends.one]
        queue = "lab-1"
        run = "{prints("$SPEED")}"
        [backends.two]
        queue = "lab-2"
        run = "{prints("$SPEED")}"
        [backends.after]
        needs = ["one", "two"]
        run = "{prints(9)}"
        [backends.unserved]
        queue = "lab-3"
        run = "true"
        wait = "1s"
        """,
        lab.folder / "spread",
        "spread",
    )
    sha = commit({}, cwd=lab.folder / "spread")
    git("clone", "spread", "spread-copy", cwd=lab.folder)
    workers = [
        start(
            "worker", "--queue", f"lab-{n}", *suite, env=lab.environment | {"BENCHHOUSE_HOST": f"host-{n}", "SPEED": n}
        )
        for n, suite in (("1", [lab.folder / "spread-copy"]), ("2", []))
    ]
    flow = start("run", lab.folder / "spread", "--host", "x", "--backend", "unserved", env=lab.environment)
    assert flow.exit_code() == 1
    assert "no worker took it from the queue lab-3" in flow.output
    assert "Starting a Prefect server" not in flow.output

    wait_for(lambda: "after" in str(lab.api.deployment("spread")["parameter_openapi_schema"]))
    assert lab.api.ended(lab.api.start("spread", backends=["after"]))["type"] == "COMPLETED"
    results = sql("FROM results WHERE suite = 'spread' ORDER BY value")
    assert [(row["backend"], row["value"]) for row in results] == [("one", 0.001), ("two", 0.002), ("after", 0.009)]
    assert [row["host"] for row in results[:2]] == ["host-1", "host-2"]
    assert "spread-copy" in results[0]["source"]
    assert len({row["invocation_id"] for row in results}) == 1
    assert {row["commit_sha"] for row in results} == {sha}
    for worker in workers:
        worker.ctrl_c()
    assert [worker.exit_code() for worker in workers] == [0, 0]


def test_an_investigation_bisects_on_a_workers_queue(lab, sql, start):
    folder = lab.folder / "queued"
    write_suite(f'[backends.x]\nqueue = "lab-4"\nrun = "{PYTHON} -S bench.py"', folder, "queued")
    shas = [commit({"bench.py": NOISY, "level": level}, cwd=folder) for level in ("10", "10", "13", "13")]
    git("clone", "queued", "queued-copy", cwd=lab.folder)
    worker = start(
        "worker", "--queue", "lab-4", lab.folder / "queued-copy", env=lab.environment | {"BENCHHOUSE_HOST": "host-4"}
    )
    assert start("backfill", "main~3..main", folder, "--every", 2, env=lab.environment).exit_code() == 0
    investigation = start("investigate", folder, env=lab.environment)
    assert investigation.process.wait(300) == 1, investigation.output
    assert sql("SELECT host, commit_sha FROM findings WHERE suite = 'queued'") == [
        {"host": "host-4", "commit_sha": shas[2]}
    ]
    assert sql("SELECT DISTINCT host FROM runs WHERE suite = 'queued'") == [{"host": "host-4"}]
    worker.ctrl_c()
    assert worker.exit_code() == 0


def test_serve_deploys_to_the_users_own_server_and_under_nohup_outlives_its_terminal(lab, start, home):
    write_suite(f'[backends.x]\nrun = "{prints()}"', name="guest")
    own = {"PREFECT_API_URL": lab.api.url, "PREFECT_API_AUTH_STRING": lab.api.login, "PREFECT_HOME": str(home / "own")}
    guest = start("serve", "--home", home, env=lab.environment | own, nohup=True)
    guest.says("(?s)from PREFECT_API_URL.*Serving")
    os.killpg(guest.process.pid, signal.SIGHUP)
    assert lab.api.ended(lab.api.start("guest"))["message"] == "1 of 1 run ok."
    assert (home / "warehouse").is_dir()
    assert not (home / "prefect/prefect.db").exists()
    assert guest.process.poll() is None


def test_a_restart_keeps_history_and_runs_only_the_newest_missed_run(lab, sql):
    (lab.folder / "slow/hang").touch()
    (lab.folder / "slow/pid").unlink(missing_ok=True)
    interrupted = lab.api.start("slow")
    pid_in(lab.folder / "slow/pid")
    missed = lab.fire("slow", times=4)
    everything = psutil.Process(lab.serve.process.pid).children(recursive=True)
    os.killpg(lab.serve.process.pid, signal.SIGKILL)
    wait_for(lambda: all(is_gone(process.pid) for process in everything), 30)
    (lab.folder / "slow/hang").unlink()
    login = lab.api.login
    lab.open()

    assert lab.api.login == login
    states = [lab.api.ended(flow_run)["type"] for flow_run in (interrupted, *missed)]
    assert states == ["CRASHED", "CANCELLED", "CANCELLED", "CANCELLED", "COMPLETED"]


def test_ctrl_c_lands_the_run_under_way_and_leaves_no_process(lab, sql, start):
    second = start("serve", lab.folder / "slow", env=lab.environment)
    assert (second.exit_code(), "is running for this home already" in second.output) == (2, True)
    (lab.folder / "slow/hang").touch()
    (lab.folder / "slow/pid").unlink(missing_ok=True)
    flow_run = lab.api.start("slow")
    pid_in(lab.folder / "slow/pid")
    everything = psutil.Process(lab.serve.process.pid).children(recursive=True)
    lab.serve.ctrl_c()

    assert lab.serve.exit_code() == 0
    assert [process for process in everything if not is_gone(process.pid)] == []
    assert sql("SELECT status FROM runs WHERE flow_run_id = $1", flow_run) == [{"status": "cancelled"}]
    assert "Traceback" not in lab.serve.output
