"""The interactive SQL shell."""

import os
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import platformdirs
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from benchhouse.cli.querying import show_result
from benchhouse.cli.terminal import complain, show_rows, tell
from warehouse.errors import BenchhouseError, InputError
from warehouse.reports.output import Format
from warehouse.store.querying.column_docs import describe_view, public_views
from warehouse.store.querying.read_only import is_complete
from warehouse.store.querying.user_sql import Session

ROWS_SHOWN = 100
COMMANDS = {
    ".views": "the views; `.views NAME` says what each column of one means",
    ".format": "table, md, csv or json",
    ".rows": f"`all` shows whole results, `some` their first {ROWS_SHOWN} rows",
    ".help": "this list",
    ".quit": "as does Ctrl-D",
}


class SqlCompleter(Completer):
    """Offers the columns of the views that the statement names, then views, keywords and functions."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._columns: dict[str, dict[str, str]] = {}

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        command = re.fullmatch(r"\s*(\.\w*)", document.text_before_cursor)
        word = command[1] if command else re.split(r"\W", document.text_before_cursor)[-1]
        for name, meaning in (COMMANDS if command else self._names(document.text)).items():
            if word and name.startswith(word.lower()):
                yield Completion(name.upper() if word.isupper() else name, -len(word), display_meta=meaning)

    def _names(self, text: str) -> dict[str, str]:
        names: dict[str, str] = {}
        with suppress(BenchhouseError):
            for view in [word for word in re.findall(r"\w+", text.lower()) if word in public_views()] or ["results"]:
                if view not in self._columns:
                    columns = describe_view(self._session.database, view)
                    self._columns[view] = {row["column"]: row["meaning"] or "" for row in columns}
                names |= self._columns[view]
            names |= {name: view.summary for name, view in public_views().items()}
            names |= {name: kind for name, kind in self._language.items() if name not in names}
        return names

    @cached_property
    def _language(self) -> dict[str, str]:
        self._session.project.load_all()
        words = self._session.database.query(
            "SELECT view_name, 'view' FROM duckdb_views() WHERE NOT internal "
            "UNION ALL SELECT keyword_name, 'keyword' FROM duckdb_keywords() "
            "UNION ALL SELECT DISTINCT function_name, 'function' FROM duckdb_functions()"
        )
        return {row[0]: row[1] for row in words.values}


class Shell:
    def __init__(self, session: Session, format: Format) -> None:
        self._session = session
        self._format = format
        self._most_rows: int | None = ROWS_SHOWN

    def run(self) -> None:
        prompt: PromptSession[str] = PromptSession(
            "sql> ",
            history=_history(),
            completer=SqlCompleter(self._session),
            complete_while_typing=False,
            multiline=Condition(lambda: not _is_ready(prompt.default_buffer.text)),
            prompt_continuation="...> ",
        )
        tell(f"{self._session.database.home}\nEnd a query with a semicolon. Tab completes. Try .views or .help")
        while True:
            try:
                self._obey(prompt.prompt().strip())
            except BenchhouseError as error:
                complain(error)
            except KeyboardInterrupt:
                continue
            except EOFError:
                return

    def _obey(self, text: str) -> None:
        match text.removesuffix(";").split():
            case [".quit" | ".exit" | "quit" | "exit"]:
                raise EOFError
            case [".help" | "help"]:
                tell("\n".join(f"{name:8} {meaning}" for name, meaning in COMMANDS.items()))
            case [".views" | ".tables"]:
                for view in public_views().values():
                    print(view.usage, textwrap.indent(textwrap.fill(view.summary, 76), "    "), sep="\n")
            case [".views", name]:
                show_rows(describe_view(self._session.database, name), self._format)
            case [".format", name] if name in list(Format):
                self._format = Format(name)
            case [".rows", "all" | "some" as amount]:
                self._most_rows = None if amount == "all" else ROWS_SHOWN
            case _ if text.startswith("."):
                raise InputError(f"cannot do {text}", remedy=".help lists the commands.")
            case _:
                self._session.database.snapshot.refresh()
                for statement in self._session.statements(text):
                    show_result(self._session, statement, self._format, most_rows=self._most_rows)


def _is_ready(text: str) -> bool:
    return text.strip() in ("", "quit", "exit", "help") or text.lstrip().startswith(".") or is_complete(text)


def _history() -> History:
    folder = platformdirs.user_state_path("benchhouse")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return FileHistory(folder / "sql_history") if os.access(folder, os.W_OK) else InMemoryHistory()
