"""The GitHub Action: its steps run here as a runner would run them, with a stand-in for `gh`."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.lab.support import commit, prints, script, write_suite
from tests.manual.pages import ROOT, blocks

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
# GitHub's API for one pull request, whose comments are in a file.
GH = """
import json, os, pathlib, shutil, sys
words, store = sys.argv[1:], pathlib.Path(os.environ["COMMENTS"])
comments = json.loads(store.read_text())
if words[0] == "run":
    shutil.copytree(os.environ["ARTIFACT"], words[words.index("--dir") + 1])
elif "repos/lab/kernels/pulls" in words:
    print(json.dumps([{"number": 7, "head": {"sha": "abc"}}] * ("head=fork:tiles" in words)))
elif words[1:] == ["--paginate", "repos/lab/kernels/issues/7/comments"]:
    print(*(json.dumps([comment]) for comment in comments))
elif "--input" not in words or os.environ["GH_TOKEN"] == "read-only":
    sys.exit("HTTP 403")
else:
    body = json.loads(pathlib.Path(words[-1]).read_text())
    if words[2] == "POST":
        assert words[3] == "repos/lab/kernels/issues/7/comments"
        comments.append({"url": str(len(comments)), "user": {"type": "Bot"}})
    comments[-1 if words[2] == "POST" else int(words[3])] |= body
    store.write_text(json.dumps(comments))
"""


def run_action(folder, event, environment, **given):
    """Returns the exit code. `folder` is the runner's temporary one."""
    folder.mkdir()
    files = {f"GITHUB_{name}": folder / name for name in ("PATH", "OUTPUT", "STEP_SUMMARY", "EVENT_PATH")}
    for name, file in files.items():
        file.write_text(json.dumps(event) if name == "GITHUB_EVENT_PATH" else "")
    inputs = {name: spec["default"] for name, spec in ACTION["inputs"].items()} | given
    environment = environment | files | {"RUNNER_TEMP": folder, "GITHUB_ACTION_PATH": ROOT}
    for step in ACTION["runs"]["steps"]:
        if "run" in step and step.get("if") in (None, f"inputs.mode == '{inputs['mode']}'"):
            values = {f"inputs.{name}": value for name, value in inputs.items()}
            values["steps.gate.outputs.exit-code"] = files["GITHUB_OUTPUT"].read_text().strip().partition("=")[2]
            own = {name: values[text.strip("${} ")] for name, text in step.get("env", {}).items()}
            path = ":".join([*files["GITHUB_PATH"].read_text().split(), environment["PATH"]])
            if code := subprocess.run(["bash", "-ec", step["run"]], env=environment | own | {"PATH": path}).returncode:
                return code
    return 0


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("jq") and shutil.which("uv")), reason="needs jq and uv")
def test_it_gates_keeps_one_comment_and_reaches_a_forks_pull_request(tmp_path_factory):
    runner = tmp_path_factory.mktemp("runner")
    (runner / "gh.py").write_text(GH)
    script(runner / "bin/gh", f'exec python3 {runner}/gh.py "$@"')
    quoting = {"url": "0", "user": {"type": "User", "login": "someone"}, "body": "<!-- benchhouse --> quoted"}
    (comments := runner / "comments.json").write_text(json.dumps([quoting]))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    environment |= {"PATH": f"{runner}/bin:{os.environ['PATH']}", "GITHUB_REPOSITORY": "lab/kernels"}
    environment |= {"COMMENTS": comments, "ARTIFACT": runner / "fork/benchhouse-report"}
    pull_request = {"pull_request": {"number": 7}}

    def bodies():
        return [comment["body"] for comment in json.loads(comments.read_text())]

    write_suite(f'[backends.x]\nrun = "{prints("$(cat level)")}"')
    commit({"level": "10"}), commit({})
    assert run_action(runner / "own", pull_request, environment, token="write") == 0
    assert len(bodies()) == 2 and "Gate passed" in bodies()[1]
    commit({"level": "20"})
    assert run_action(runner / "fork", pull_request, environment, token="read-only") == 1
    assert "Gate failed" in (runner / "fork/STEP_SUMMARY").read_text() and "Gate passed" in bodies()[1]

    ended = {"id": 1, "head_sha": "abc", "head_branch": "tiles", "head_repository": {"owner": {"login": "fork"}}}
    outdated = {"workflow_run": ended | {"head_sha": "old"}}
    assert run_action(runner / "outdated", outdated, environment, mode="comment", token="write") == 0
    assert "Gate passed" in bodies()[1]
    assert run_action(runner / "after", {"workflow_run": ended}, environment, mode="comment", token="write") == 0
    assert bodies()[0] == quoting["body"] and len(bodies()) == 2 and "Gate failed" in bodies()[1]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_manuals_workflows_and_the_action_pass_actionlint():
    Path(".github/workflows").mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", ".")
    workflows = [block.text for block in blocks(ROOT / "docs/ci.md") if block.language == "yaml"]
    commit({text.split()[1]: re.sub(r"OWNER/benchhouse@main", "./", text) for text in workflows})
    done = subprocess.run(["actionlint", "-verbose"], capture_output=True, text=True)
    assert (done.returncode, "Found 0 errors in 2 files" in done.stderr) == (0, True), done.stdout + done.stderr
