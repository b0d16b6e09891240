"""The parts of a selector that SQL cannot resolve: paths and git refs. The rest is in sql/staging/selectors/."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from warehouse.errors import InputError
from warehouse.git import find_commit
from warehouse.store.database import Database
from warehouse.store.querying.selector_advice import EMPTY

_REF_TERM = re.compile(r"(^|(?<!\\),)ref=([^,]*)")
_HASH = re.compile("[0-9a-f]{4,64}")
_AT_COMMIT = "FROM stored_runs WHERE is_same_commit(commit_sha, $1) LIMIT 1"


def selector_of(terms: Mapping[str, str]) -> str:
    """The selector that asks for exactly these values, whatever they hold."""
    return ",".join(f"{key}=" + re.sub(r",(?=[^,=]+=)", r"\\,", value) for key, value in terms.items())


def resolve_selector(text: str, database: Database, land: Callable[[str], str]) -> str:
    """A selector that the SQL macros understand. `land` gives the selector for a path."""
    if text != "-" and not _exists(text):
        is_path_like = "=" not in text and re.search(r"/|\.[A-Za-z]\w*$", text)
        if is_path_like and not _meanings(text, database) and not find_commit(Path.cwd(), text):
            raise InputError("no such file, and no run has this label", source=text, remedy="Check the path.")
        return resolve_names(text, database, Path.cwd())
    # A path with a folder in it is never taken for a label, so ./NAME settles the question.
    if "/" not in text and (meanings := _meanings(text, database)):
        raise InputError(
            f"{text!r} is both a path and {' and '.join(meanings)}",
            remedy=f"Write ./{text} for the path, or label={text} or run_id={text} for the run.",
        )
    return land(text)


def resolve_names(text: str, database: Database, repository: Path | None) -> str:
    """The same for a text that is no path. A bare hash that is no run's id or label stands for that commit."""
    if not database.snapshot.files("runs"):
        raise InputError(f'no run matches "{text}"', remedy=EMPTY)
    if _HASH.fullmatch(text) and database.query(_AT_COMMIT, text) and not _meanings(text, database):
        return f"commit={text}"
    if repository and "=" not in text and find_commit(repository, text) and not _meanings(text, database):
        raise InputError(f'no run matches "{text}"', remedy=f"For the commit that git knows by it, write ref={text}")
    return _REF_TERM.sub(partial(_commit_term, repository), text) if repository else text


def _exists(text: str) -> bool:
    try:
        return bool(text) and Path(text).exists()
    except (OSError, ValueError):
        return False


def _meanings(text: str, database: Database) -> list[str]:
    if not database.snapshot.files("runs"):
        return []
    return database.query("SELECT DISTINCT meaning FROM word_matches($1)", text).column("meaning")


def _commit_term(repository: Path, term: re.Match[str]) -> str:
    commit = find_commit(repository, term[2])
    # Outside the repository, SQL still matches a branch name or the start of a hash.
    return f"{term[1]}commit_sha={commit.sha}" if commit else term[0]
