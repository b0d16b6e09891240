"""Runs git. Every call goes through here, so that none inherits the repository of a hook that started us."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from warehouse.errors import InputError

# git sets these for its hooks. They send every git command to the hook's repository, whatever folder it is run in.
_REPOSITORY_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
}
_FATAL = 128
_NOT_INSTALLED = 127


class RefusedRepositoryError(InputError):
    """The folder is in a repository that git will not, or cannot, read."""


@dataclass(frozen=True)
class Commit:
    sha: str
    time: datetime
    depth: int | None


def environment_without_repository() -> dict[str, str]:
    """Our environment, less the variables that tie git to one repository."""
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


def run_git(
    folder: Path, *arguments: str, stdin: str = "", env: Mapping[str, str] | None = None, timeout: float | None = None
) -> subprocess.CompletedProcess[str]:
    """The finished command, whatever its exit code. `env` adds variables."""
    command = ["git", "-C", str(folder), *arguments]
    try:
        return subprocess.run(
            command,
            input=stdin,
            env=environment_without_repository() | {"LC_ALL": "C"} | dict(env or {}),
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=timeout,
        )
    except FileNotFoundError:
        return subprocess.CompletedProcess(command, _NOT_INSTALLED, "", "git is not installed")


def ask_git(folder: Path, *arguments: str, stdin: str = "") -> str | None:
    """What git prints, or None if it fails or there is no repository. A repository that git refuses is an error."""
    done = run_git(folder, *arguments, stdin=stdin)
    if done.returncode in (_FATAL, _NOT_INSTALLED):
        _check_readable(folder)
    return None if done.returncode else done.stdout.strip()


def _check_readable(folder: Path) -> None:
    root = next((parent for parent in (folder, *folder.parents) if os.path.lexists(parent / ".git")), None)
    if root is None:
        return
    done = run_git(folder, "rev-parse", "--git-dir")
    # "(or any of the parent directories)": git has looked, and what it found was no repository.
    if not done.returncode or "not a git repository (or any" in done.stderr:
        return
    is_foreign = "safe.directory" in done.stderr
    raise RefusedRepositoryError(
        f"git cannot tell which commit this is: {done.stderr.strip().splitlines()[0].removeprefix('fatal: ')}",
        source=str(folder),
        remedy=f"If you trust its owner, run: git config --global --add safe.directory {root}"
        if is_foreign
        else "Make `git status` work in this folder.",
    )


def working_tree(folder: Path) -> Path | None:
    """The top folder of the repository around `folder`."""
    top = ask_git(folder, "rev-parse", "--show-toplevel")
    return Path(top) if top else None


def is_shallow(folder: Path) -> bool:
    return ask_git(folder, "rev-parse", "--is-shallow-repository") == "true"


def find_commit(folder: Path, ref: str) -> Commit | None:
    """The commit that `ref` names in the repository around `folder`."""
    if ref.startswith("-") or "\0" in ref:
        return None
    sha = ask_git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if not sha or not sha.isalnum():
        return None
    seconds = ask_git(folder, "show", "--no-patch", "--no-show-signature", "--format=%ct", sha, "--") or "0"
    # A shallow clone counts only the commits that it has.
    depth = None if is_shallow(folder) else ask_git(folder, "rev-list", "--count", "--first-parent", sha, "--")
    return Commit(sha, datetime.fromtimestamp(int(seconds), UTC), int(depth) if depth else None)
