"""Delivers alerts to the suite's `webhook` and `notify` addresses. One that is not taken waits for the next time."""

import html
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import httpx

from flows.suite.jobs import expand
from flows.system.console import warn
from warehouse.errors import RunError
from warehouse.loading.run import short_hash
from warehouse.reports.text import markdown_text

WEBHOOK_SECONDS = 20
LONGEST_TEXT = 1900
# Of the answers that blame the request, only these may be different next time.
_PASSING_REFUSALS = (408, 425, 429)

Send = Callable[[str, dict[str, Any]], None]


class _RefusedError(RunError):
    """Sending the same to the same address again would not help."""


class Outbox:
    """A file for each alert, and beside it a mark for each address that has taken or refused it."""

    def __init__(self, folder: Path, webhook: str | None, notify: Sequence[str]) -> None:
        self._folder = folder
        self._receivers: list[tuple[str, str, Send]] = [("the webhook", webhook, _post)] if webhook else []
        self._receivers += [(f"notify address {n}", address, _notify) for n, address in enumerate(notify, 1)]

    def add(self, name: str, payload: dict[str, Any]) -> None:
        if self._receivers:
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / "draft").write_text(json.dumps(payload))
            (self._folder / "draft").replace(self._folder / f"{name}.unsent")

    def deliver(self) -> None:
        for unsent in sorted(self._folder.glob("*.unsent"), key=lambda file: file.stat().st_mtime_ns):
            taken = [_deliver(unsent, *receiver) for receiver in self._receivers]
            if taken and all(taken):
                for file in (unsent, *self._folder.glob(f"{unsent.stem}.*-by-*")):
                    file.unlink()


def _deliver(unsent: Path, title: str, written: str, send: Send) -> bool:
    """An address is a secret, so no message shows it."""
    try:
        address = expand(written, title)
        taken, refused = (unsent.with_suffix(f".{verb}-by-{short_hash(address)}") for verb in ("taken", "refused"))
        if not (taken.exists() or refused.exists()):
            send(address, json.loads(unsent.read_bytes()))
            taken.touch()
        return taken.exists()
    except _RefusedError as error:
        refused.touch()
        warn(f"{title} refused the alert ({error.cause}); it is sent again once that is another address")
    except RunError as error:
        warn(f"{title} did not take the alert ({error.cause}); the next investigation tries again")
    return False


def _post(address: str, payload: dict[str, Any]) -> None:
    if "/api/webhooks/" in address:
        # Discord shows `content`, as markdown of at most 2,000 characters, and refuses a post without it.
        summary, *links = html.unescape(payload["text"]).split("\n")
        content = "\n".join([markdown_text(summary).replace("&lt;", "\\<"), *links])[:LONGEST_TEXT]
        payload = payload | {"content": content, "allowed_mentions": {"parse": []}}
    try:
        response = httpx.post(address, json=payload, timeout=WEBHOOK_SECONDS)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise RunError(type(error).__name__) from None
    if not response.is_success:
        may_pass = response.is_server_error or response.status_code in _PASSING_REFUSALS
        raise (RunError if may_pass else _RefusedError)(f"it answered {response.status_code}")


def _notify(address: str, payload: dict[str, Any]) -> None:
    import apprise

    service = apprise.Apprise()
    if not service.add(address):
        raise _RefusedError("it is no Apprise URL, such as slack://TOKEN or mailto://USER:PASSWORD@HOST")
    # Apprise turns <!channel> and @everyone into mentions. A space of no width keeps a commit's subject from that.
    text = re.sub(r"(?<=<)(?=[!@#])|(?<=@)(?=\w)", "\u200b", html.unescape(payload["text"]))
    title = f"benchhouse: {payload['suite']}, {payload['status']}"
    if not service.notify(text, title, body_format=apprise.NotifyFormat.TEXT):
        raise RunError("Apprise could not send it")
