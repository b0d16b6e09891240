"""Runs a command in a process group of its own, which ends on every way out."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psutil

GRACE_SECONDS = 3
TICK_SECONDS = 0.25
LONGEST_LINE = 1 << 20

Sink = Callable[[bytes], None]


@contextmanager
def process_group(
    argv: Sequence[str], *, grace: float = GRACE_SECONDS, **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """Starts a process, and ends its group on leaving. If we are killed outright, a watchdog does that."""
    process = subprocess.Popen(argv, start_new_session=True, **options)
    watchdog = None
    try:
        watchdog = subprocess.Popen(
            ["/bin/sh", "-c", f"read line; kill -s KILL -- -{process.pid}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        yield process
    finally:
        try:
            end_group(process, grace)
        finally:
            if watchdog:
                watchdog.kill()
                watchdog.communicate()
            for stream in (process.stdin, process.stdout, process.stderr):
                with suppress(OSError):
                    stream and stream.close()


def end_group(process: subprocess.Popen[bytes], grace: float = GRACE_SECONDS) -> None:
    # Descendants that have left the group can only be found while their parent lives.
    strays = []
    try:
        if process.poll() is None:
            with suppress(psutil.Error):
                strays = psutil.Process(process.pid).children(recursive=True)
            _signal_group(process, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                process.wait(grace)
    finally:
        _signal_group(process, signal.SIGKILL)
        for stray in strays:
            with suppress(psutil.Error):
                stray.kill()
        process.wait()


def _signal_group(process: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)


@contextmanager
def signals_ignored() -> Iterator[None]:
    """Ignores signals during a short clean-up: a terminal's Ctrl-C and the parent's SIGTERM often both arrive."""
    numbers = (
        (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if threading.current_thread() is threading.main_thread() else ()
    )
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def run_command(
    argv: Sequence[str],
    sink: Sink,
    *,
    timeout: float | None,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    greeting: bytes | None = None,
    on_unfinished: Sink | None = None,
) -> int | None:
    """The exit code as a shell gives it, or None after a time-out.

    `sink` gets whole lines of stdout and stderr, and b"" now and then. In a pause, `on_unfinished` is shown the
    line that has begun. With a `greeting`, stdin gets that
    and then stays open, so that the other end can tell when this one is gone.
    """
    deadline = time.monotonic() + timeout if timeout is not None else float("inf")
    stdin = subprocess.DEVNULL if greeting is None else subprocess.PIPE
    pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with process_group(argv, cwd=cwd, env=env, bufsize=0, **pipes) as process:
        if process.stdin and greeting:
            with suppress(BrokenPipeError):
                process.stdin.write(greeting)
        output = _Lines([stream for stream in (process.stdout, process.stderr) if stream], sink, on_unfinished)
        try:
            while process.poll() is None:
                if time.monotonic() > deadline:
                    return None
                if output.is_open:
                    output.pump(TICK_SECONDS)
                else:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(TICK_SECONDS)
            # In `bench > >(tee log)` the last output comes after the shell has gone.
            output.drain(1)
            return process.returncode if process.returncode >= 0 else 128 - process.returncode
        finally:
            end_group(process)
            output.drain(0.2)
            output.close()


class _Lines:
    """Merges streams line by line, so that a warning on stderr never lands inside a number on stdout."""

    def __init__(self, streams: Sequence[IO[bytes]], sink: Sink, on_unfinished: Sink | None) -> None:
        self._sink = sink
        self._on_unfinished = on_unfinished
        self._selector = selectors.DefaultSelector()
        self._partial = {stream.fileno(): b"" for stream in streams}
        for descriptor in self._partial:
            self._selector.register(descriptor, selectors.EVENT_READ)

    @property
    def is_open(self) -> bool:
        return bool(self._selector.get_map())

    def pump(self, seconds: float) -> None:
        ready = self._selector.select(seconds)
        for key, _ in ready:
            data = os.read(key.fd, LONGEST_LINE)
            if not data:
                self._selector.unregister(key.fd)
            text = self._partial[key.fd] + data
            end = len(text) if len(text) > LONGEST_LINE else text.rfind(b"\n") + 1
            self._partial[key.fd] = text[end:]
            self._sink(text[:end])
        if not ready:
            self._sink(b"")
            if self._on_unfinished and (unfinished := b"\n".join(filter(None, self._partial.values()))):
                self._on_unfinished(unfinished)

    def drain(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.is_open and time.monotonic() < deadline:
            self.pump(0.05)

    def close(self) -> None:
        self._selector.close()
        self._sink(b"\n".join(filter(None, self._partial.values())))
