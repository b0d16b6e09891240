"""Keeps the commit graph in step with the repository that a command is started in."""

import hashlib
from contextlib import suppress
from pathlib import Path

from warehouse.commits.branches import Baseline, find_baseline
from warehouse.errors import BenchhouseError
from warehouse.git import ask_git
from warehouse.home import local_folder
from warehouse.store.database import Database
from warehouse.suite_file import project_keys


def baseline_here(database: Database) -> Baseline:
    keys = project_keys()
    configured, follow = (
        text if isinstance(text := keys.get(key), str) else None for key in ("baseline_branch", "follow")
    )
    return find_baseline(Path.cwd(), database, configured, follow)


def catch_up_with_git(database: Database) -> None:
    """Records what a merge, rebase or amend has changed since the last landing, so that a query need not wait for one.

    The query goes on without it where the repository cannot be read, or the warehouse not written.
    """
    with suppress(BenchhouseError, OSError):
        listing = ("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
        if not database.snapshot.files("runs") or not (branches := ask_git(Path.cwd(), *listing)):
            return
        note = local_folder(database.home) / "branches-seen"
        if not note.exists() or note.read_text() != _state(database, branches):
            from warehouse.commits.recording import record_commits

            record_commits(database, Path.cwd(), baseline_here(database))
            note.write_text(_state(database, branches))


def _state(database: Database, branches: str) -> str:
    return hashlib.sha256(ascii((Path.cwd(), branches, database.snapshot.version)).encode()).hexdigest()
