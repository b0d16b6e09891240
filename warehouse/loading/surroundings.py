"""What the repository that `ingest` is started in says about a run."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from warehouse.commits.branches import Baseline
from warehouse.commits.clone import read_ancestry
from warehouse.commits.following import baseline_here
from warehouse.commits.recording import record_commits, repository_of
from warehouse.edits import edited_files, edits_hash
from warehouse.git import ask_git, working_tree
from warehouse.loading.run import Run
from warehouse.store.database import Database

_SOURCE_SUFFIXES = {
    *(".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".s", ".S", ".cu", ".cuh", ".cl", ".hip", ".metal", ".mm"),
    *(".py", ".pyx", ".so", ".rs", ".go", ".zig", ".swift", ".java", ".kt", ".jl", ".mojo", ".comp", ".wgsl"),
}


class Surroundings:
    """Asks git each question once, however many files are ingested. Call `record` after the last."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._folder = Path.cwd()
        self._commits: dict[str, str | None] = {}

    def filed(self, run: Run, *, is_of_head: bool) -> Run:
        """The run with its branch and edits, or with its repository if it has no commit.

        `is_of_head` says that the user has named HEAD or its branch, and so means the folder as it is.
        """
        if not run.commit_sha:
            return replace(run, repository=self._repository) if self._holds(run.source or "-") else run
        # Only git gives a commit its time.
        if not run.commit_time:
            return run
        self._commits[run.commit_sha] = branch = self._branch_of(run.commit_sha)
        run = replace(run, branch=run.branch or branch, baseline_branch=self._baseline.name)
        if is_of_head and self._root:
            source = Path(run.source or "-").resolve()
            files = edited_files(self._root)
            # Results lie around as untracked files, so of those only source code counts.
            names = [*files.tracked, *(name for name in files.untracked if Path(name).suffix in _SOURCE_SUFFIXES)]
            edited = [name for name in names if not (self._root / name).is_relative_to(source)]
            return replace(run, dirty=True, edits=edits_hash(self._root, edited)) if edited else run
        return run

    def record(self) -> None:
        if self._commits:
            record_commits(self._database, self._folder, self._baseline, self._commits)

    def _holds(self, source: str) -> bool:
        return bool(self._root) and (source == "-" or Path(source).resolve().is_relative_to(self._root or "/"))

    def _branch_of(self, sha: str) -> str | None:
        if sha == self._head:
            return self._baseline.branch_checked_out(self._folder, sha)
        return self._baseline.name if sha in self._on_baseline else None

    @cached_property
    def _root(self) -> Path | None:
        return working_tree(self._folder)

    @cached_property
    def _head(self) -> str | None:
        return ask_git(self._folder, "rev-parse", "--verify", "--quiet", "HEAD")

    @cached_property
    def _repository(self) -> str | None:
        return repository_of(self._database, self._folder)

    @cached_property
    def _baseline(self) -> Baseline:
        return baseline_here(self._database)

    @cached_property
    def _on_baseline(self) -> set[str]:
        return set(read_ancestry(self._folder, list(self._baseline.tips(self._folder).values())).parents)
