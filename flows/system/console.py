"""Says things both on the terminal and in Prefect's log."""

import logging
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from warehouse.masking import Mask, masked
from warehouse.reports.text import printable, readable

# Showing a gigabyte profile as it comes would slow the benchmark that prints it.
ECHO_SECONDS = 0.25
ECHO_BYTES = 64 << 10
PREFECT_LOG_BYTES = 2 << 20
MOST_UNWRITTEN_BYTES = 64 << 20


def say(text: str, level: int = logging.INFO) -> None:
    text = printable(masked(text), keep_newlines=True)
    _to_terminal(f"{logging.getLevelName(level).lower()}: {text}" if level > logging.INFO else text)
    _to_prefect(text, level)


def warn(text: str) -> None:
    say(text, logging.WARNING)


def _to_terminal(text: str) -> None:
    # A closed terminal must not end a measurement.
    with suppress(OSError):
        print(text, file=sys.stderr, flush=True)


def _to_prefect(text: str, level: int = logging.INFO) -> None:
    # Without Prefect there is no flow run to log to, and importing it takes over a second.
    if "prefect" not in sys.modules:
        return
    from prefect import get_run_logger
    from prefect.exceptions import MissingContextError

    with suppress(MissingContextError):
        get_run_logger().log(level, "%s", text)


class CommandLog:
    """Writes all of a command's output to a file, and shows as much as a person could follow. Secrets are masked.

    The file is up to date at every moment, since this process may be killed. `unwritten` is what a full disk refused.
    While it `is_quiet`, nothing is shown.
    """

    def __init__(self, path: Path, *, is_quiet: bool = False) -> None:
        self.is_quiet = is_quiet
        self.unwritten = b""
        self._file = path.open("wb", buffering=0)
        self._has_unfinished = False
        self._mask = Mask()
        self._unshown = b""
        self._skipped = 0
        self._logged = 0
        self._shown_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._file.close()
        self.show()

    def write(self, output: bytes) -> None:
        output = self._mask.output(output)
        if output:
            self._store(output)
        self._unshown += output
        if len(self._unshown) > ECHO_BYTES:
            kept = self._unshown[-ECHO_BYTES // 2 :].partition(b"\n")[2]
            self._skipped += len(self._unshown) - len(kept)
            self._unshown = kept
        if time.monotonic() - self._shown_at > ECHO_SECONDS:
            self.show()

    def write_unfinished(self, line: bytes) -> None:
        """Puts a line that has not ended after the others, until the next `write` replaces it."""
        if not self.unwritten:
            with suppress(OSError):
                self._has_unfinished = True
                os.pwrite(self._file.fileno(), self._mask.output(line), self._file.tell())

    def _store(self, output: bytes) -> None:
        self.unwritten += output
        try:
            if self._has_unfinished:
                self._file.truncate()
                self._has_unfinished = False
            while self.unwritten:
                self.unwritten = self.unwritten[self._file.write(self.unwritten) :]
        except OSError:
            if len(self.unwritten) > MOST_UNWRITTEN_BYTES:
                raise

    def show(self) -> None:
        if self.is_quiet or not (self._unshown or self._skipped):
            return
        gap = f"[{self._skipped:,} bytes not shown; all is kept with the run]\n" if self._skipped else ""
        text = gap + readable(self._unshown)
        self._unshown, self._skipped, self._shown_at = b"", 0, time.monotonic()
        _to_terminal(text)
        if self._logged < PREFECT_LOG_BYTES:
            self._logged += len(text)
            _to_prefect(text if self._logged < PREFECT_LOG_BYTES else f"{text}\n[`benchhouse log` has the rest]")
