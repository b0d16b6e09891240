"""The site's folder. Files are named by their content, and index.html is replaced last, so a site is always whole."""

import hashlib
import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from warehouse.errors import InputError

FILES = "benchhouse-files"
MARK = '<meta name="generator" content="benchhouse dashboard">'
# A browser refuses fetch() under file://, but runs scripts.
DATA_PREFIX = "document.currentScript.contents="
# How long a page that is open keeps working after a rebuild.
GRACE_S = 3600

_STATE = "benchhouse-state.json"
_NAME = re.compile(r"[a-z]+-[0-9a-f]{20}\.(?:js|css|part)")

T = TypeVar("T")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]


class Site:
    """Remembers, from one build to the next of the same `edition`, what was made under each key."""

    def __init__(self, out: Path, edition: object) -> None:
        self._index = out / "index.html"
        self._folder = out / FILES
        self._state = self._folder / _STATE
        self._present = {path.name for path in self._folder.iterdir() if _NAME.fullmatch(path.name)}
        self._needed: set[str] = set()
        self._edition = edition
        self._made: dict[str, Any] = {}
        self._made_before: dict[str, Any] = {}
        self._retired: dict[str, float] | None = None
        try:
            state = json.loads(self._state.read_bytes())
            if state["edition"] == edition:
                self._made_before, self._retired = dict(state["made"]), dict(state["retired"])
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            pass

    def add(self, kind: str, text: str, suffix: str = "js") -> str:
        name = f"{kind}-{digest(text)}.{suffix}"
        if name not in self._present:
            self._write(self._folder / name, text)
            self._present.add(name)
        self._needed.add(name)
        return name

    def add_data(self, kind: str, contents: object) -> str:
        return self.add(kind, DATA_PREFIX + json.dumps(contents, separators=(",", ":")))

    def recall(self, *key: object) -> Any:
        """What was remembered under the key, if all the files that it names are still there; else None."""
        made = self._made_before.get(digest(repr(key)))
        names = set(_NAME.findall(json.dumps(made)))
        if made is None or not names <= self._present:
            return None
        self._needed |= names
        return self.remember(made, *key)

    def remember(self, made: T, *key: object) -> T:
        self._made[digest(repr(key))] = made
        return made

    def once(self, make: Callable[[], T], *key: object) -> T:
        return self.recall(*key) or self.remember(make(), *key)

    def once_each(self, make: Callable[[list[str]], Mapping[str, T]], keys: Mapping[str, object]) -> dict[str, T]:
        """Like `once`, for many names with a key each. One call of `make` gives all that are not remembered."""
        recalled = {name: self.recall(key) for name, key in keys.items()}
        stale = [name for name in keys if recalled[name] is None]
        made = make(stale) if stale else {}
        return {name: recalled[name] or self.remember(made[name], key) for name, key in keys.items()}

    def publish(self, page: str, *, keeps_replaced: bool = True) -> Path:
        self._write(self._index, page)
        now, retired = time.time(), {}
        for name in self._present - self._needed:
            # A log that was left out or forgotten may hold a secret, so it goes at once.
            since = 0 if self._retired is None or name.startswith("log-") else self._retired.get(name, now)
            if keeps_replaced and now - since < GRACE_S:
                retired[name] = since
            else:
                (self._folder / name).unlink(missing_ok=True)
        self._write(self._state, json.dumps({"edition": self._edition, "made": self._made, "retired": retired}))
        return self._index

    def _write(self, path: Path, text: str) -> None:
        draft = self._folder / f"draft-{digest(path.name)}.part"
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)


def edition_in(out: Path) -> list[Any]:
    """The edition of the site in this folder. It is empty if there is none."""
    try:
        return list(json.loads((out / FILES / _STATE).read_bytes())["edition"])
    except (OSError, ValueError, LookupError, TypeError):
        return []


@contextmanager
def site_in(out: Path, edition: object) -> Iterator[Site]:
    """Builds of one folder take turns."""
    index = out / "index.html"
    try:
        if index.is_symlink() or (index.exists() and MARK.encode() not in index.read_bytes()):
            raise InputError(
                "this page is not a benchhouse dashboard, so it is left as it is",
                source=str(index),
                remedy="Choose another folder with --out.",
            )
        (out / FILES).mkdir(parents=True, exist_ok=True)
        with FileLock(out / FILES / "benchhouse.lock"):
            yield Site(out, edition)
    except OSError as error:
        raise InputError(
            f"cannot write the dashboard: {error.strerror}", source=str(out), remedy="Choose another folder with --out."
        ) from error
