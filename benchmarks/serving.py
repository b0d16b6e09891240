"""Keeps `benchhouse serve` up, so that flows need not start a Prefect server."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# The server has things to do after a flow, which must not fall on what is timed next.
SETTLE_SECONDS = 2


@contextmanager
def served(command: Path, home: Path) -> Iterator[None]:
    """Serves the suite of the current folder. It has been run once when this begins."""
    with subprocess.Popen([command, "serve", "--port", "0", "--home", home], stdout=subprocess.PIPE) as serve:
        try:
            if not serve.stdout.readline():
                sys.exit("serve did not start")
            subprocess.run([command, "run", "--home", home], check=True, capture_output=True)
            time.sleep(SETTLE_SECONDS)
            yield
        finally:
            serve.terminate()
