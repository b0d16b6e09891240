"""The written site. Files are named by their content, and index.html is replaced last, so a site is always whole."""

import hashlib
import json
import re
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from warehouse.errors import InputError
from warehouse.reports.dashboard.asking import Answer, Asking, for_questions
from warehouse.reports.dashboard.bundle import Bundle, Key, key_text
from warehouse.reports.dashboard.page import ASSETS, MARK, Settings, contents_of, index_page
from warehouse.reports.dashboard.snapshot import MOST_ROWS, Survey
from warehouse.store.database import Database

FILES = "benchhouse-files"
# A browser refuses fetch() under file://, but runs scripts.
DATA_PREFIX = "document.currentScript.contents="
FILE_SIZE = 400_000

_OURS = re.compile(r"[a-z]+-[0-9a-f]{20}\.(?:js|css|part)|benchhouse-state\.json")
_PARTS = (Survey.series, Survey.morning, Survey.scaling, Survey.runs)


def write_site(
    database: Database, out: Path, settings: Settings, on_progress: Callable[[float], None] | None = None
) -> Path:
    """Gives the site's index.html. `on_progress` is told the share that is done. Builds of one folder take turns."""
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
            _Site(database, out, settings).write(on_progress or (lambda share: None))
    except OSError as error:
        raise InputError(
            f"cannot write the dashboard: {error.strerror}", source=str(out), remedy="Choose another folder with --out."
        ) from error
    return index


def drop_forgotten_logs(database: Database, out: Path) -> None:
    """If the folder has a site with logs, writes it again as it was asked for."""
    contents = {}
    with suppress(OSError, ValueError):
        contents = contents_of((out / "index.html").read_text(encoding="utf-8"))
    if contents.get("has_logs"):
        write_site(database, out, Settings(True, contents["prefect_url"], contents.get("forges", {})))


class _Site:
    def __init__(self, database: Database, out: Path, settings: Settings) -> None:
        self._database, self._out, self._settings = database, out, settings
        self._names: set[str] = set()
        # For each question, the file with its answers, or with the list of the files that have them.
        self._questions: dict[str, str] = {}

    def write(self, on_progress: Callable[[float], None]) -> None:
        # Worked out once, before several connections need it.
        self._database.create_views_for("series_results")
        # DuckDB leaves Python free while it works, so one part's queries overlap with another's search or encoding.
        with ThreadPoolExecutor(len(_PARTS) + 1) as pool:
            assets = pool.submit(lambda: {name: self._add(name, make()) for name, make in ASSETS.items()})
            for done, _ in enumerate(pool.map(self._survey, _PARTS), 1):
                on_progress(done / len(_PARTS))
        page = index_page(self._settings, assets.result(), written_at=int(time.time()), questions=self._questions)
        self._replace(self._out / "index.html", page)
        for path in (self._out / FILES).iterdir():
            if _OURS.fullmatch(path.name) and path.name not in self._names:
                path.unlink()

    def _survey(self, part: Callable[[Survey], None]) -> None:
        database = for_questions(Database(self._database.snapshot))
        with database.connection:
            part(Survey(Asking(database, logs=self._settings.has_logs, most_rows=MOST_ROWS), self._add_answers))

    def _add_answers(self, question: str, answers: Iterable[tuple[Key, Answer]]) -> None:
        files: dict[str, list[str]] = {}
        bundle, keys = Bundle(), list[str]()
        for key, answer in answers:
            if bundle.size > FILE_SIZE:
                files[self._add_data(question, bundle.text())] = keys
                bundle, keys = Bundle(), []
            bundle.add(key, answer)
            keys.append(key_text(key))
        last = self._add_data(question, bundle.text())
        listing = json.dumps({"files": files | {last: keys}})
        self._questions[question] = self._add_data(question, listing) if files else last

    def _add_data(self, question: str, text: str) -> str:
        return self._add(f"{question}.js", DATA_PREFIX + text)

    def _add(self, name: str, text: str) -> str:
        """Gives the file's address."""
        name = name.replace(".", f"-{_digest(text)}.")
        self._replace(self._out / FILES / name, text)
        self._names.add(name)
        return f"{FILES}/{name}"

    def _replace(self, path: Path, text: str) -> None:
        draft = self._out / FILES / f"draft-{_digest(path.name)}.part"
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]
