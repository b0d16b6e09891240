"""Fills the demo's warehouse, and lists the commands that show it."""

import os
import shutil
import sys
from pathlib import Path

import platformdirs

from benchhouse.demo import phone, synthetic
from flows.commands import run
from flows.planning.request import Request
from warehouse.home import SUITE_FILE, dashboard_folder, local_folder
from warehouse.loading.flags import Flags
from warehouse.loading.ingest import Ingestion
from warehouse.loading.opening import opened
from warehouse.reports.dashboard import build_site
from warehouse.store.database import Database

_HERE = Path(__file__).parent
_RECORDED = {"rust-before": "rust-1.txt", "rust-after": "rust-2.txt", "pytorch": "pytorch.json"}

# What is shown, and the command that shows it.
STOPS = (
    ("Measured here just now, through a Prefect flow", ["speedup", "loop", "builtin"]),
    ("Where the time goes, in a synthetic Hexagon profile", ["profile", "synthetic-before", "--top", "5"]),
    ("What got slower and which op did it, on a synthetic phone", ["compare", "synthetic-before", "synthetic-after"]),
    (
        "Why repeats matter: two recorded Criterion runs of the same code, on a noisy machine",
        ["compare", "rust-before", "rust-after"],
    ),
    ("Rust against PyTorch, recorded from examples/rust-vs-pytorch", ["speedup"]),
    ("Steps in a synthetic nightly history", ["changes"]),
    ("From what size the GPU wins, in a synthetic sweep", ["break-even", "synthetic-sweep"]),
)


def default_home() -> str:
    """The demo's own, emptied of the last demo's runs. Prefect's database stays, since it is slow to create."""
    home = platformdirs.user_cache_path("benchhouse") / "demo"
    shutil.rmtree(home / "warehouse", ignore_errors=True)
    return str(home)


def measure(home: str) -> int:
    os.environ["DEMO_PYTHON"] = sys.executable
    # A copy, so that the runs are not filed under the commit of a benchhouse checkout.
    suite = shutil.copytree(_HERE / "suite", local_folder(home) / "demo-suite", dirs_exist_ok=True)
    return run(Request(suite / SUITE_FILE, home, trigger="demo")).exit_code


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
        return build_site(database, dashboard_folder(home))
