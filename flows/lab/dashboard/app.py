"""The dashboard's routes. Each request reads the warehouse as it is then."""

import threading
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

import duckdb
from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from flows.lab.dashboard.actions import ACTIONS, Start, Subject
from flows.lab.dashboard.connections import Connections
from flows.system import locks
from flows.system.waiting import GATE, MACHINE, machine_if_idle
from warehouse.commits.following import catch_up_with_git
from warehouse.errors import BenchhouseError, InputError
from warehouse.reports.dashboard.asking import Asking
from warehouse.reports.dashboard.bundle import Bundle
from warehouse.reports.dashboard.console import Limits, run_in_console
from warehouse.reports.dashboard.page import ASSETS, Settings, index_page
from warehouse.reports.dashboard.questions import answers
from warehouse.store.database import Database

PURPOSE = "answering the dashboard"
CONSOLES_AT_ONCE = 2
LARGEST_REQUEST = 1_000_000


def _no_flows(flow: str, suite: str, parameters: dict[str, Any]) -> NoReturn:
    raise InputError("this dashboard starts no flows", remedy="`benchhouse serve` has one that does.")


@dataclass(frozen=True)
class Live:
    """What is served. `start` can run the `suites`, and the refs in selectors are those of `repository`.

    It `follows_git` in the current folder, as commands do.
    """

    home: str
    settings: Settings
    suites: Collection[str] = ()
    start: Start = _no_flows
    repository: Path | None = None
    follows_git: bool = False
    console: Limits = field(default_factory=Limits)


class _Question(BaseModel):
    keys: list[tuple[str, ...]]


class _Query(BaseModel):
    sql: str
    as_csv: bool = False


class _MeasuringError(Exception):
    pass


class Dashboard:
    def __init__(self, live: Live) -> None:
        self._live = live
        self._connections = Connections(live.home)
        self._consoles = threading.BoundedSemaphore(CONSOLES_AT_ONCE)
        self._with_git = threading.Lock()
        self.app = Starlette(
            routes=[
                Route("/", self._page),
                Route("/index.html", self._page),
                Route("/files/{name}", self._file),
                Route("/answers/{name}", _posted(self._answers), methods=["POST"]),
                Route("/actions/{name}", _posted(self._action), methods=["POST"]),
                Route("/console", _posted(self._console), methods=["POST"]),
            ]
        )

    def prepare(self) -> None:
        """Does ahead what the first visitor would wait for: the views, the chart library and the search for steps."""
        with suppress(_MeasuringError, BenchhouseError, duckdb.Error):
            with self._database() as one, self._database() as other:
                one.create_all_views()
                other.create_all_views()
                ASSETS["charts.js"]()
            with self._database() as database:
                list(answers(Asking(database, logs=False), "changes", [()]))

    def _page(self, request: Request) -> Response:
        files = {name: f"files/{name}" for name in ASSETS}
        files["charts.js"] += f"?{version('vl-convert-python')}"
        is_foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        return HTMLResponse(
            index_page(self._live.settings, files, suites=list(self._live.suites), opened_by_another_site=is_foreign)
        )

    def _file(self, request: Request) -> Response:
        if (name := request.path_params["name"]) not in ASSETS:
            return Response(status_code=404)
        lasting = {"Cache-Control": "private, max-age=31536000"} if name == "charts.js" else {}
        return Response(ASSETS[name](), headers=lasting, media_type="text/css" if "css" in name else "text/javascript")

    def _answers(self, name: str, body: bytes) -> Response:
        keys, bundle = _Question.model_validate_json(body).keys, Bundle()
        with self._database() as database:
            for key, answer in answers(Asking(database, logs=True, repository=self._live.repository), name, keys):
                bundle.add(key, answer)
        return Response(bundle.text(), media_type="application/json")

    def _action(self, name: str, body: bytes) -> Response:
        if name not in ACTIONS:
            return Response(status_code=404)
        subject = Subject.model_validate_json(body)
        with self._database() as database:
            return JSONResponse(ACTIONS[name](database, subject, self._live.start))

    def _console(self, name: str, body: bytes) -> Response:
        query = _Query.model_validate_json(body)
        with ExitStack() as stack:
            if not self._consoles.acquire(blocking=False):
                raise InputError(f"{CONSOLES_AT_ONCE} queries are running already", remedy="Try again in a moment.")
            stack.callback(self._consoles.release)
            stack.enter_context(_machine())
            result = run_in_console(self._live.home, query.sql, self._live.console, as_csv=query.as_csv)
        return Response(result, media_type="text/csv" if query.as_csv else "application/json")

    @contextmanager
    def _database(self) -> Iterator[Database]:
        with _machine(), self._connections.newest() as database:
            if self._live.follows_git:
                with self._with_git:
                    catch_up_with_git(database)
            yield database


def _machine() -> ExitStack:
    if not (held := machine_if_idle(PURPOSE)):
        raise _MeasuringError
    return held


def _posted(handle: Callable[[str, bytes], Response]) -> Callable[[Request], Awaitable[Response]]:
    """Runs a handler in a thread. What it refuses is answered as JSON, which the page shows."""

    async def endpoint(request: Request) -> Response:
        size = request.headers.get("Content-Length", "")
        if not size.isdecimal() or int(size) > LARGEST_REQUEST:
            return JSONResponse({"refusal": "A request may have at most 1 MB."}, 413)
        try:
            return await run_in_threadpool(handle, request.path_params.get("name", ""), await request.body())
        except _MeasuringError:
            holders = [name for name in locks.holders(MACHINE) or locks.holders(GATE) if not name.startswith(PURPOSE)]
            return JSONResponse({"measuring": holders}, 503, {"Retry-After": "1"})
        except (BenchhouseError, ValidationError, duckdb.Error) as error:
            return JSONResponse({"refusal": str(error)}, 400)

    return endpoint
