"""Times `benchhouse dashboard` on a synthetic warehouse of 10,000 runs and 1,000 series, and weighs what pages load.

    python benchmarks/dashboard.py --cache FOLDER

Ten backends measure 100 cases each on 1,000 nights, which is a million results. A third of the series have a step,
one run in 200 fails, and one backend stopped a fortnight ago. It needs Chromium on PATH.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import unquote, urlparse

import numpy as np
import pyarrow as pa
from playwright.sync_api import sync_playwright

from warehouse.loading.results import result_rows
from warehouse.loading.run import Run, short_hash, with_defaults
from warehouse.readers.records import Case, Metric
from warehouse.store.database import Database
from warehouse.store.landing import Landing

NIGHTS = 1000
SUITES = ("attention", "gemm", "norms", "quantize", "sampling")
BACKENDS = ("pytorch", "rust")
CASES = [(f"kernel_{number}", 4**power) for number in range(20) for power in range(3, 8)]
PAGES = ("", "series", "changes", "comparisons", "runs")


def land(home: Path, suite: str, backend: str, nights: range) -> None:
    chance = np.random.default_rng(int(short_hash(suite, backend), 16))
    usual = np.array([size for _, size in CASES]) ** chance.uniform(0.8, 1) * chance.lognormal(-15, 0.4, len(CASES))
    steps, spreads = chance.integers(0, 3 * NIGHTS, len(CASES)), chance.uniform(0.003, 0.02, len(CASES))
    sizes = chance.lognormal(0, 0.15, len(CASES))
    noise = np.random.default_rng([nights[0], *suite.encode(), *backend.encode()])
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    first_night = today - timedelta(days=NIGHTS + (14 if (suite, backend) == ("sampling", "pytorch") else 0))
    runs, values = [], []
    for night in nights:
        when, run_id = first_night + timedelta(days=night), short_hash(suite, backend, night)
        run = Run(run_id, short_hash(suite, night), "schedule", started_at=when, suite=suite, host="synthetic")
        run = replace(with_defaults(run, backend), commit_sha=short_hash(night), commit_time=when)
        if noise.random() < 0.005:
            run = replace(run, status="failed", exit_code=101, error="the build ended with exit code 101")
        else:
            run = replace(run, result_count=len(CASES))
            values.append(usual * np.where(night >= steps, sizes, 1) * noise.normal(1, spreads))
        runs.append(asdict(run) | {"input_id": run_id, "landed_at": when})
    # Every run has the same rows but for its id and values.
    cases = [("table", Case(kernel, [Metric(value=1, estimator="mean")], {"size": size})) for kernel, size in CASES]
    text_map = pa.map_(pa.string(), pa.string())
    rows = list(result_rows(run, cases))
    kinds = {"params": text_map, "tags": text_map}
    results = pa.table({column: pa.array([row[column] for row in rows], kinds.get(column)) for column in rows[0]})
    results = results.take(np.tile(np.arange(len(CASES)), len(values)))
    run_ids = np.repeat([run["run_id"] for run in runs if run["status"] == "ok"], len(CASES))
    for column, cells in (("run_id", run_ids), ("value", np.concatenate(values))):
        results = results.set_column(results.column_names.index(column), column, pa.array(cells))
    with Landing(home, short_hash(suite, backend, nights[0])) as landing:
        landing.add("runs", runs)
        landing.add("results", results)
        landing.commit()


def fill(home: Path) -> None:
    """Goes on where an earlier call stopped."""
    with Database(home) as database:
        landed = database.query("SELECT DISTINCT suite, backend FROM runs").values
    for place in [(suite, backend) for suite in SUITES for backend in BACKENDS if (suite, backend) not in landed]:
        print("landing", *place, file=sys.stderr)
        land(home, *place, range(NIGHTS))


def seconds(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "benchhouse", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def loads(index: Path, route: str) -> tuple[int, float]:
    """The bytes of every file that a page asks for, and the seconds until it is drawn."""
    with sync_playwright() as playwright:
        quiet = [f"--disable-{name}" for name in ("gpu", "quic", "background-networking", "component-update", "sync")]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
        files: list[Path] = []
        page.on("request", lambda request: files.append(Path(unquote(urlparse(request.url).path))))
        start = time.perf_counter()
        page.goto(f"{index.as_uri()}#/{route}")
        page.wait_for_selector("main[aria-busy=false]")
        return sum(file.stat().st_size for file in files), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cache", type=Path, required=True, help="where the warehouse is built and kept")
    cached = parser.parse_args().cache.absolute() / "dashboard"
    fill(cached)
    with tempfile.TemporaryDirectory() as scratch:
        home, site = shutil.copytree(cached, Path(scratch) / "home"), Path(scratch) / "site"
        build = ("dashboard", "--home", home, "--out", site, "--logs")
        taken = {"`changes`, for scale": seconds("changes", "--home", home), "first build": seconds(*build)}
        site_bytes = sum(file.stat().st_size for file in site.rglob("*.*"))
        taken["rebuild with nothing new"] = seconds(*build)
        land(home, SUITES[0], BACKENDS[0], range(NIGHTS, NIGHTS + 1))
        taken["rebuild after one more run"] = seconds(*build)
        print("| whole process | time | against the first build |\n|---|---:|---:|")
        for name, spent in taken.items():
            print(f"| {name} | {spent:.1f} s | {spent / taken['first build']:.2f}× |")
        print(f"\nThe site is {site_bytes / 1e6:.0f} MB.\n\n| page | loads | drawn in |\n|---|---:|---:|")
        with Database(home) as database:
            ((series_id,),) = database.query("SELECT min(series_id) FROM stored_results").values
        for name, route in {
            **{page or "overview": page for page in PAGES},
            "one series": f"trend?id={series_id}",
        }.items():
            size, spent = loads(site / "index.html", route)
            print(f"| {name} | {size / 1e6:.2f} MB | {spent:.2f} s |")


if __name__ == "__main__":
    main()
