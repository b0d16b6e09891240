"""Fills the demo's warehouse, and lists the commands that show it."""

import os
import shutil
import sys
from collections.abc import Callable
from contextlib import redirect_stderr
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from benchhouse.demo import phone, repository, synthetic
from flows import commands
from flows.orchestration.prefect_server import any_server
from flows.planning.request import Request
from warehouse.errors import RunError
from warehouse.home import SUITE_FILE, dashboard_folder, local_folder
from warehouse.loading.flags import Flags
from warehouse.loading.ingest import Ingestion
from warehouse.loading.opening import opened
from warehouse.reports.dashboard.page import Settings
from warehouse.reports.dashboard.site import write_site
from warehouse.store.database import Database

if TYPE_CHECKING:
    from flows.orchestration.launch import Outcome

_HERE = Path(__file__).parent
_RECORDED = {"rust-before": "rust-1.txt", "rust-after": "rust-2.txt", "pytorch": "pytorch.json"}

# What to try next, and what each shows.
STOPS = (
    ("history", "every series as a sparkline"),
    ("compare synthetic-before synthetic-after", "what got slower on a phone, and which op"),
    ("profile synthetic-before", "where the time goes"),
    ("speedup", "Rust against PyTorch, as recorded"),
    ("break-even synthetic-sweep", "from what size the GPU wins"),
    ("changes", "steps in history"),
    ("sql 'FROM findings'", "all of it is in SQL"),
)


def default_home() -> str:
    """The demo's own, emptied of the last demo's runs. Prefect's database stays, since it is slow to create."""
    home = platformdirs.user_cache_path("benchhouse") / "demo"
    shutil.rmtree(home / "warehouse", ignore_errors=True)
    return str(home)


def investigate_a_history(home: str, on_step: Callable[[str], None]) -> Path:
    """Makes the repository, measures its past and one more night, and investigates. Returns the repository."""
    repository.create(folder := local_folder(home) / "demo-repository")
    spike = local_folder(home) / "demo-spike"
    os.environ.update(DEMO_PYTHON=sys.executable, DEMO_SPIKE=str(spike))
    request = Request(folder / SUITE_FILE, home, "demo")
    with any_server(home), (local_folder(home) / "demo.log").open("w") as log, redirect_stderr(log):
        on_step("benchhouse backfill main~7..main~1 --every 2   # measures the past")
        outcomes: list[Outcome[Any]] = [
            commands.backfill(replace(request, trigger="backfill"), "main~7..main~1", every=2)
        ]
        on_step("benchhouse run                                 # tonight, with a spike in softmax")
        spike.touch()
        outcomes.append(commands.run(request))
        on_step("benchhouse investigate                         # confirms in turns, and bisects")
        outcomes.append(commands.investigate(replace(request, trigger="investigate")))
    if failed := [outcome.message for outcome in outcomes if outcome.exit_code]:
        raise RunError(failed[0], source=log.name)
    return folder


def land_samples(home: str) -> None:
    phone.land_nights(home)
    inputs = [
        (_HERE / "samples" / name, Flags(label=label, suite="rust-vs-pytorch", host="recorded"))
        for label, name in _RECORDED.items()
    ]
    made_up = {
        "sweep.jsonl": (synthetic.size_sweep(), "synthetic-sweep", "synthetic-sweep"),
        "nightly.csv": (synthetic.nightly_history(), "synthetic", "synthetic-nightly"),
    }
    for name, (text, label, suite) in made_up.items():
        (path := local_folder(home) / f"synthetic-{name}").write_text(text)
        inputs.append((path, Flags(label=label, suite=suite, host="synthetic")))
    with Database(home) as database:
        for path, flags in inputs:
            with opened(path) as source, Ingestion(database, flags) as ingestion:
                ingestion.ingest(source)


def write_dashboard(home: str) -> Path:
    with Database(home) as database:
        return write_site(database, dashboard_folder(home), Settings())
