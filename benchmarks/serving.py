"""Keeps `benchhouse serve` up, so that flows need not start a Prefect server."""

import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def served(commands_and_homes: Iterable[tuple[Path, Path]]) -> Iterator[None]:
    """Serves each home with its command, from the current folder. Each has made one run when this begins."""
    with ExitStack() as servers:
        for command, home in commands_and_homes:
            serve = subprocess.Popen([command, "serve", "--port", "0", "--home", home], stdout=subprocess.PIPE)
            servers.enter_context(serve)
            servers.callback(serve.terminate)
            if not serve.stdout.readline():
                sys.exit("serve did not start")
            subprocess.run([command, "run", "--home", home], check=True, capture_output=True)
        yield
