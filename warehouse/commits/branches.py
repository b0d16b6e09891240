"""The baseline branch of a clone, and the branch that a measured commit is filed under."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from warehouse.commits.clone import hashes_among, read_ancestry
from warehouse.git import ask_git
from warehouse.store.database import Database

DETACHED = "detached"
_USUAL_NAMES = ("main", "master", "trunk")
_CI_BRANCH_VARIABLES = ("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME", "BUILDKITE_BRANCH", "CIRCLE_BRANCH")
_PULL_REQUEST_VARIABLES = ("GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME")
_EARLIER_BASELINES = """
SELECT baseline_branch, arg_min(commit_sha, landed_at) AS commit_sha FROM stored_runs
WHERE baseline_branch IS NOT NULL GROUP BY baseline_branch, suite ORDER BY min(landed_at)
"""


@dataclass(frozen=True)
class Baseline:
    """The branch whose commits make up history. `follow` is the suite's key, which may name it on another remote."""

    name: str | None
    follow: str | None = None

    def tips(self, folder: Path) -> dict[str, str]:
        """The commits at which the branch stands, here and on its remotes, by ref."""
        local = f"refs/heads/{self.name}"
        upstream = ask_git(folder, "for-each-ref", "--format=%(upstream)", local) or ""
        remotes = {f"refs/remotes/origin/{self.name}", upstream, f"refs/remotes/{self.follow}"}
        wanted = {ref for ref in remotes if ref.startswith("refs/remotes/") and ref.split("/", 3)[3:] == [self.name]}
        wanted |= set() if self.is_name_of_pull_request else {local}
        listing = ask_git(folder, "for-each-ref", "--format=%(refname) %(objectname)", *wanted) if self.name else None
        tips = {ref: sha for ref, sha in map(str.split, (listing or "").splitlines()) if ref in wanted}
        # A local branch that was left behind by a forced push holds nothing but what the remote has dropped.
        for remote in [ref for ref in tips if local in tips and tips[ref] != tips[local]]:
            if local in tips and ask_git(folder, "merge-base", "--fork-point", remote, local) == tips[local]:
                del tips[local]
        return tips

    @property
    def is_name_of_pull_request(self) -> bool:
        """A fork's pull request may come from a branch of the baseline's name."""
        return bool(self.name) and self.name in map(os.environ.get, _PULL_REQUEST_VARIABLES)

    def branch_of(self, folder: Path, sha: str) -> str:
        """The branch to file a bare commit under: the baseline if that holds it, else "detached"."""
        held = (ask_git(folder, "merge-base", "--is-ancestor", sha, tip) for tip in self.tips(folder).values())
        return self.name if self.name and any(answer is not None for answer in held) else DETACHED

    def branch_checked_out(self, folder: Path, head: str) -> str:
        branch = (
            ask_git(folder, "branch", "--show-current")
            or next(filter(None, map(os.environ.get, _CI_BRANCH_VARIABLES)), None)
            or self.branch_of(folder, head)
        )
        return f"pull-request/{branch}" if branch == self.name and self.is_name_of_pull_request else branch


def find_baseline(folder: Path, database: Database, configured: str | None, follow: str | None) -> Baseline:
    """Finds the baseline branch. `configured` is the suite's key `baseline_branch`."""
    return Baseline((configured or "").removeprefix("origin/") or _main_branch(folder, database), follow)


def _main_branch(folder: Path, database: Database) -> str | None:
    if remote := ask_git(folder, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"):
        return remote.removeprefix("origin/")
    branches = (ask_git(folder, "branch", "--all", "--format=%(refname:lstrip=2)") or "").split("\n")
    usual = next((name for name in _USUAL_NAMES if name in branches or f"origin/{name}" in branches), None)
    # A clone may have only a feature branch, which must not become its own baseline.
    return (
        usual
        or _default_branch_in_ci()
        or _earlier_baseline(folder, database, branches)
        or ask_git(folder, "branch", "--show-current")
        or None
    )


def _default_branch_in_ci() -> str | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return str(json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())["repository"]["default_branch"])
    names = ("CI_DEFAULT_BRANCH", "BUILDKITE_PIPELINE_DEFAULT_BRANCH", "GITHUB_BASE_REF")
    return next(filter(None, map(os.environ.get, names)), None)


def _earlier_baseline(folder: Path, database: Database, branches: list[str]) -> str | None:
    """That of this repository's first runs, unless the clone has other branches and that one is gone."""
    earlier = list(database.query(_EARLIER_BASELINES)) if database.snapshot.files("runs") else []
    hashes = hashes_among(row["commit_sha"] for row in earlier)
    known = read_ancestry(folder, hashes).resolve(hashes)
    names = (row["baseline_branch"] for row in earlier if row["commit_sha"] in known)
    has_one_branch = len({name.removeprefix("origin/") for name in branches}) == 1
    return next((name for name in names if has_one_branch or {name, f"origin/{name}"} & set(branches)), None)
