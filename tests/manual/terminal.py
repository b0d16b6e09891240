"""Types the manual's commands as a reader would, with every address turned to one on loopback."""

import os
import re
import shlex
import subprocess
import tempfile
from contextlib import ExitStack

from flows.system.process import process_group
from tests.lab.support import Background

# In this process a flow would import Prefect, which keeps the first server that it is told of.
STARTS_A_FLOW = r"benchhouse (run|bisect|backfill|investigate|demo|serve|dashboard --serve|worker)\b"
SHELL_SYNTAX = r"[|&;<>$*\n]"
QUOTED = r"'[^']*'|\"[^\"$]*\""


def in_bash(script):
    """What the script prints, on both streams. It must end well."""
    with tempfile.TemporaryFile("w+") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        with process_group(["bash", "-e", "-o", "pipefail", "-c", script], **streams) as shell:
            code = shell.wait(1500)
        output.seek(0)
        printed = output.read()
    assert code == 0, f"{script}\n{printed}"
    return printed


class Terminal(ExitStack):
    """`meanings` has what a reader would fill in. Servers run until the terminal closes."""

    def __init__(self, cli, monkeypatch, meanings):
        super().__init__()
        self._cli, self._monkeypatch, self._meanings = cli, monkeypatch, meanings

    def type(self, command):
        """What the command prints, on both streams. It must end well."""
        command = self._redirected(command)
        if command.startswith("export "):
            for setting in shlex.split(command)[1:]:
                self._monkeypatch.setenv(*setting.split("=", 1))
            return ""
        if re.match(r"benchhouse (serve|dashboard --serve|worker)\b", command):
            return self._start(shlex.split(command)[1:])
        needs_a_shell = re.search(SHELL_SYNTAX, re.sub(QUOTED, "", command))
        if not command.startswith("benchhouse ") or needs_a_shell or re.match(STARTS_A_FLOW, command):
            return in_bash(command)
        done = self._cli(*shlex.split(command)[1:])
        assert done.code == 0, f"{command}\n{done.out}{done.err}"
        return done.out + done.err

    def _redirected(self, command):
        for written, meant in self._meanings.items():
            command = command.replace(written, meant)
        hosts = set(re.findall(r"(?:(?<!s3)://|--bind[ =])([^\s:/]+)", command))
        assert hosts <= {"127.0.0.1"}, f"{command}: give this host a meaning on loopback"
        assert "s3://" not in command or os.environ["AWS_ENDPOINT_URL"].startswith("http://127.0.0.1:")
        return command

    def _start(self, arguments):
        # Of two ports, the last counts.
        arguments += ["--port", "0"] if {"serve", "--serve"} & set(arguments[:2]) else []
        started = Background(arguments, f"../{arguments[0]}.txt")
        self.callback(started.end)
        started.says("Ctrl-C stops")
        if server := re.search(r"Prefect UI: http://(\S+)/v2/\nLog in with (\S+)", started.output):
            self._meanings |= {"SERVER:4200": server[1], "LOGIN": server[2]}
        return started.output
