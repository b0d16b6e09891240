"""What git knows about a commit."""

import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path


@dataclass(frozen=True)
class Commit:
    sha: str
    time: datetime
    depth: int | None


def ask_git(folder: Path, *arguments: str) -> str | None:
    """What git prints, or None if it fails or is not installed."""
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            capture_output=True,
            stdin=subprocess.DEVNULL,
            text=True,
            errors="replace",
        )
    except OSError:
        return None
    return done.stdout.strip() if done.returncode == 0 else None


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
    # A shallow clone counts only the commits that it has, which would misorder history.
    depth = None if is_shallow(folder) else ask_git(folder, "rev-list", "--count", "--first-parent", sha, "--")
    return Commit(sha, datetime.fromtimestamp(int(seconds), UTC), int(depth) if depth else None)
