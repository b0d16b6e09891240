"""Suites, repositories, stand-in tools and background commands for the flow tests."""

import os
import re
import shlex
import signal
import subprocess
import sys
import textwrap
import time
from functools import partial
from pathlib import Path

import httpx
import psutil

EXAMPLES = Path(__file__).parents[2] / "examples"
PYTHON = shlex.quote(sys.executable)


def prints(value=1, benchmark="b"):
    """A shell command that prints one result, in milliseconds."""
    return f"echo benchmark,value,unit; echo {benchmark},{value},ms"


def write_suite(text, folder=None, name="kernels"):
    path = Path(folder or Path.cwd()) / "benchhouse.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'name = "{name}"\n{textwrap.dedent(text)}')
    return path


def git(*arguments, cwd=None):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", *identity, *arguments], cwd=cwd, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit(files, message="change", cwd=None):
    folder = Path(cwd or Path.cwd())
    if not (folder / ".git").exists():
        git("init", "-b", "main", cwd=folder)
    for name, text in files.items():
        (folder / name).write_text(text)
    git("add", "-A", cwd=folder)
    git("commit", "--allow-empty", "-m", message, cwd=folder)
    return git("rev-parse", "HEAD", cwd=folder)


def script(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{textwrap.dedent(text)}\n")
    path.chmod(0o755)
    return path


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)
    return found


def pid_in(path):
    return int(wait_for(lambda: Path(path).exists() and Path(path).read_text().strip()))


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Background:
    """A benchhouse command in a session of its own, like a terminal's foreground job."""

    def __init__(self, arguments, log, nohup=False, **options):
        self._log = Path(log)
        # Whatever the tests themselves were started with.
        options["preexec_fn"] = partial(signal.signal, signal.SIGHUP, signal.SIG_IGN if nohup else signal.SIG_DFL)
        with self._log.open("w") as output:
            argv = [str(Path(sys.executable).with_name("benchhouse")), *map(str, arguments)]
            self.process = subprocess.Popen(
                argv, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True, **options
            )

    @property
    def output(self):
        return self._log.read_text()

    def says(self, pattern):
        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not ended, self.output
            return match

        return wait_for(found, 240)

    def ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def exit_code(self):
        return self.process.wait(120)

    def end(self):
        if self.process.poll() is None:
            self.process.terminate()
            try:
                self.process.wait(45)
            except subprocess.TimeoutExpired:
                os.killpg(self.process.pid, signal.SIGKILL)


class Api:
    """Prefect's REST API, as its UI uses it."""

    def __init__(self, url, login):
        self.url, self.login = url, login
        self.http = httpx.Client(base_url=url, auth=tuple(login.split(":", 1)), timeout=60, trust_env=False)

    def post(self, path, **body):
        return self.send("POST", path, body).json()

    def send(self, method, path, body):
        # 503 means that SQLite was busy; Prefect's own client tries again too.
        answer = wait_for(lambda: (tried := self.http.request(method, path, json=body)).status_code != 503 and tried)
        return answer.raise_for_status()

    def get(self, path):
        return self.http.get(path).raise_for_status().json()

    def of_flow_run(self, kind, flow_run_id):
        return self.post(f"/{kind}/filter", **{kind: {"flow_run_id": {"any_": [flow_run_id]}}})

    def tasks(self, flow_run_id):
        """By name, once the last has been recorded."""

        def recorded():
            tasks = {task["name"]: task for task in self.of_flow_run("task_runs", flow_run_id)}
            return "report" in tasks and all(task["end_time"] for task in tasks.values()) and tasks

        return wait_for(recorded)

    def artifacts(self, flow_run_id):
        return {artifact["key"]: artifact["data"] for artifact in self.of_flow_run("artifacts", flow_run_id)}

    def deployment(self, name, flow="benchmark"):
        return self.get(f"/deployments/name/{flow}/{name}")

    def start(self, name, flow="benchmark", **parameters):
        deployment = self.deployment(name, flow)["id"]
        return self.post(f"/deployments/{deployment}/create_flow_run", parameters=parameters)["id"]

    def ended(self, flow_run_id):
        def final():
            state = self.get(f"/flow_runs/{flow_run_id}")["state"]
            return state["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") and state

        return wait_for(final)
