"""Other kinds of machine: CI runners, macOS, NFS and login shells. Those that are not here are imitated."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from flows.measuring.machine import hosted_ci_name
from flows.suite.cron import either_day_counts
from flows.system import locks
from flows.targets import local
from flows.targets.ssh import SshTarget
from flows.targets.target import Command


@pytest.mark.parametrize(
    ("variables", "provider"),
    [
        (
            {"GITLAB_CI": "true", "CI_RUNNER_DESCRIPTION": "1-blue.saas-linux-small-amd64.runners-manager.gitlab.com"},
            "gitlab",
        ),
        ({"GITLAB_CI": "true", "CI_RUNNER_DESCRIPTION": "lab-3"}, None),
        ({"TF_BUILD": "True", "AGENT_ISSELFHOSTED": "0"}, "azure"),
        ({"TF_BUILD": "True", "AGENT_ISSELFHOSTED": "1", "AGENT_NAME": "lab-3"}, None),
        ({"GITHUB_ACTIONS": "true", "RUNNER_ENVIRONMENT": "self-hosted"}, None),
    ],
)
def test_only_a_services_own_runners_share_a_host_name(monkeypatch, variables, provider):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    name = hosted_ci_name(local.LocalTarget(Path.cwd()))
    assert (name and name.partition("-")[0]) == provider


def test_a_mac_keeps_its_name_on_any_network(tool, monkeypatch):
    tool("scutil", '[ "$2" = LocalHostName ] && echo Studio')
    monkeypatch.setattr(local.sys, "platform", "darwin")
    assert local.machine_name.__wrapped__() == "Studio.local"


def test_dyld_variables_reach_a_command_whose_shell_starts_without_them(monkeypatch):
    run = local.run_command

    def purging(argv, sink, env, **options):
        return run(argv, sink, env={name: value for name, value in env.items() if "DYLD_" not in name}, **options)

    monkeypatch.setattr(local, "run_command", purging)
    command, output = Command("echo $DYLD_LIBRARY_PATH", prepend={"DYLD_LIBRARY_PATH": "it's lib"}), []
    local.LocalTarget(Path.cwd()).execute(command, output.append)
    assert b"".join(output) == b"it's lib\n"


def test_a_lock_is_taken_on_a_file_that_is_open_for_writing_as_nfs_wants(monkeypatch):
    modes = []
    monkeypatch.setattr(fcntl, "flock", lambda descriptor, _: modes.append(fcntl.fcntl(descriptor, fcntl.F_GETFL)))
    for _ in range(2):
        locks.try_lock("machine", "a test").close()
    assert [mode & os.O_ACCMODE for mode in modes] == [os.O_RDWR] * 2


@pytest.mark.parametrize("shell", ["sh", "tcsh", "fish"])
def test_a_script_gets_through_any_login_shell(shell, tool):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    tool("ssh", "exit 255")
    script = 'text=\'two\nlines! \\\\ "$HOME" `é` %s\'"\'"7\nprintf %s "$text"; cat'
    said = [
        subprocess.run(argv, input="in", capture_output=True, text=True, check=True).stdout
        for argv in (["sh", "-c", script], [shell, "-c", SshTarget("lab", Path.cwd(), "x").shell(script)[-1]])
    ]
    assert said[0] == said[1] and said[0].endswith("%s'7in")


@pytest.mark.parametrize(("line", "either"), [("0 2 */2 * 1", False), ("0 2 1,15 * 1", True), ("0 2 * * 1", True)])
def test_the_two_day_fields_combine_as_in_cron(line, either):
    assert either_day_counts(line) == either
