"""Turns RUN, A and B arguments into selectors for SQL, landing paths on the way."""

from pathlib import Path

from benchhouse.cli.terminal import progress, warn_of_diagnostics
from warehouse.home import Home
from warehouse.selectors import resolve_selector


def selector(text: str, home: Home) -> str:
    """Call this before opening the Database that the selector is for."""

    def land(path: str) -> str:
        from warehouse.loading.ingest import Flags, ingest, opened

        size = Path(path).stat().st_size if Path(path).is_file() else None
        with progress(f"Reading {path}", size) as advance, opened(path, advance) as source:
            first, *_ = ingest(source, home, Flags(), any_flags=True)
        warn_of_diagnostics(first.warnings)
        return f"input_id={first.run_id}"

    return resolve_selector(text, home, land)
