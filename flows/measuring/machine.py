"""What is recorded about the machine that measures."""

import os
import re
import resource
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from shlex import quote

import psutil

from flows.targets.local import LocalTarget
from flows.targets.scripts import script
from flows.targets.target import Target

# Other work beyond this many cores, on average, is worth a warning.
BUSY_CORES = 0.5
# The kernel counts CPU time in ticks, so shorter runs cannot be judged.
SHORTEST_JUDGED_SECONDS = 0.5

_TOOL = re.compile(r"cargo|rustc|go|cmake|make|ninja|gcc|g\+\+|cc|c\+\+|clang(\+\+)?|nvcc|uv|hyperfine|python[\d.]*")
_COMPANIONS = {"cargo": "rustc", "cmake": "c++"}
_FIRST_WORD = re.compile(r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*([\w./+-]+)(?=\s|$)")


def describe(target: Target) -> dict[str, str]:
    """What the machine is, and its `state`. An address may lead to another machine each time, but this one stays."""
    if isinstance(target, LocalTarget):
        return _this_machine() | state(target)
    return _asked(target, "describe.sh", "state.sh")


def state(target: Target) -> dict[str, str]:
    return _asked(target, "state.sh")


@cache
def _this_machine() -> dict[str, str]:
    return _asked(LocalTarget(Path()), "describe.sh")


def _asked(target: Target, *scripts: str) -> dict[str, str]:
    facts = dict(re.findall(r"^(\w+)=(.*\S)", target.ask("\n".join(map(script, scripts))).text, re.MULTILINE))
    if (millidegrees := facts.pop("millidegrees", "")).isdigit():
        facts["temperature"] = f"{int(millidegrees) / 1000:g}"
    return facts


def _hosted_provider() -> str | None:
    """The CI service, if this is one of its own machines. A lab's machine may work for the same service."""

    def variable(name: str) -> str:
        return os.environ.get(name, "")

    is_hosted = {
        "github": variable("GITHUB_ACTIONS") and variable("RUNNER_ENVIRONMENT") != "self-hosted",
        "gitlab": variable("GITLAB_CI") and "runners-manager.gitlab.com" in variable("CI_RUNNER_DESCRIPTION"),
        "azure": variable("TF_BUILD")
        and (
            variable("AGENT_ISSELFHOSTED") == "0" or re.match(r"Hosted Agent|Azure Pipelines", variable("AGENT_NAME"))
        ),
        "circleci": variable("CIRCLECI") and not any(name.startswith("CIRCLECI_RUNNER") for name in os.environ),
        "travis": variable("TRAVIS"),
        "bitbucket": variable("BITBUCKET_BUILD_NUMBER"),
        "codebuild": variable("CODEBUILD_BUILD_ID"),
    }
    return next((provider for provider, sign in is_hosted.items() if sign), None)


def hosted_ci_name(here: Target) -> str | None:
    """One host name for all hosted CI runners of a kind: each job's own would start a new series."""
    if (provider := _hosted_provider()) is None:
        return None
    facts = describe(here)
    words = [provider, facts.get("os", "").partition(" ")[0], facts.get("cpu") or facts.get("arch", "")]
    return re.sub(r"[^a-z0-9.]+", "-", re.sub(r"\((r|tm)\)", "", " ".join(words).lower())).strip("-")


def version_script(commands: Iterable[str]) -> str:
    """Prints `tool=version` for the well-known tools that the commands start."""
    words = [word for command in commands for word in _FIRST_WORD.findall(command)]
    tools = {name: word for word in words if _TOOL.fullmatch(name := word.rpartition("/")[2])}
    tools |= {_COMPANIONS[name]: _COMPANIONS[name] for name, word in tools.items() if word in _COMPANIONS}
    return "\n".join(
        f"version=$({quote(word)} {'version' if name == 'go' else '--version'} 2>/dev/null)"
        f' && echo "{name}=$version" | head -n 1'
        for name, word in tools.items()
    )


def versions_in(output: bytes) -> dict[str, str]:
    found = re.findall(r"^([\w.+]+)=(.*\S)", output.decode(errors="replace"), re.MULTILINE)
    return {f"{name}_version": version for name, version in found}


class Neighbours:
    """How much CPU the rest of this machine uses from now on."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._seconds = self._others_seconds()

    def cores(self) -> float | None:
        elapsed = time.monotonic() - self._started
        return max(0, self._others_seconds() - self._seconds) / elapsed if elapsed >= SHORTEST_JUDGED_SECONDS else None

    @staticmethod
    def _others_seconds() -> float:
        everyone, ours = psutil.cpu_times(), resource.getrusage(resource.RUSAGE_CHILDREN)
        return everyone.user + everyone.nice + everyone.system - ours.ru_utime - ours.ru_stime
