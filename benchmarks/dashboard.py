"""Times the live dashboard's pages beside the same queries on the command line, and the writing of a site.

    python benchmarks/dashboard.py --cache FOLDER

The live warehouse is synthetic: ten backends measure 100 cases each on 1,000 nights, which is 10,000 runs, 1,000 series
and a million results. A third of the series have a step, one run in 200 fails, and one backend stopped a fortnight ago.
The demo's samples add profiles and sweeps. The written site has 5,000 benchmarks on 20 nights.
It needs Chromium on PATH.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pyarrow as pa
from playwright.sync_api import Browser, sync_playwright

from benchhouse.demo.tour import land_samples
from warehouse.loading.results import result_rows
from warehouse.loading.run import Run, short_hash, with_defaults
from warehouse.readers.records import Case, Metric
from warehouse.store.database import Database
from warehouse.store.landing import Landing

NIGHTS = 1000
SUITES = ("attention", "gemm", "norms", "quantize", "sampling")
BACKENDS = ("pytorch", "rust")
CASES = [(f"kernel_{number}", 4**power) for number in range(20) for power in range(3, 8)]
MANY_CASES = [(f"kernel_{number}", 4**power) for number in range(1000) for power in range(3, 8)]
LOGIN = ("admin", "benchmark")
# The page's own clock, in milliseconds since it was asked for.
STOPWATCH = """
window.finished = new Promise((resolve) => {
  let drawn;
  new MutationObserver(() => {
    if (document.querySelector("main h1")) drawn ??= performance.now();
    if (document.querySelector("main[aria-busy=false]")) resolve([drawn, performance.now()]);
  }).observe(document, { subtree: true, childList: true, attributes: true });
});
"""


def land(home: Path, suite: str, backend: str, nights: range, sized: list[tuple[str, int]] = CASES) -> None:
    chance = np.random.default_rng(int(short_hash(suite, backend), 16))
    usual = np.array([size for _, size in sized]) ** chance.uniform(0.8, 1) * chance.lognormal(-15, 0.4, len(sized))
    steps, spreads = chance.integers(0, 3 * NIGHTS, len(sized)), chance.uniform(0.003, 0.02, len(sized))
    sizes = chance.lognormal(0, 0.15, len(sized))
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
            run = replace(run, result_count=len(sized))
            values.append(usual * np.where(night >= steps, sizes, 1) * noise.normal(1, spreads))
        runs.append(asdict(run) | {"input_id": run_id, "landed_at": when})
    # Every run has the same rows but for its id and values.
    cases = [("table", Case(kernel, [Metric(value=1, estimator="mean")], {"size": size})) for kernel, size in sized]
    text_map = pa.map_(pa.string(), pa.string())
    rows = list(result_rows(run, cases))
    kinds = {"params": text_map, "tags": text_map}
    results = pa.table({column: pa.array([row[column] for row in rows], kinds.get(column)) for column in rows[0]})
    results = results.take(np.tile(np.arange(len(sized)), len(values)))
    run_ids = np.repeat([run["run_id"] for run in runs if run["status"] == "ok"], len(sized))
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


def page_seconds(browser: Browser, address: str) -> tuple[float, float]:
    """Until a browser with an empty cache shows the page's heading and first panels, and until it shows all."""
    with browser.new_context(http_credentials=dict(zip(("username", "password"), LOGIN, strict=True))) as context:
        page = context.new_page()
        page.set_default_timeout(300_000)
        page.add_init_script(STOPWATCH)
        page.goto(address)
        drawn, whole = page.evaluate("finished")
        assert not page.locator("[role=alert]").count(), page.inner_text("main")
    return drawn / 1000, whole / 1000


def pages_of(home: Path) -> dict[str, tuple[str, tuple[str, ...]]]:
    """Each page's route, and the command that asks the same."""
    with Database(home) as database:
        ((series,),) = database.query("SELECT min(series_id) FROM results WHERE suite = 'gemm'").values
        ((profiled,),) = database.query("SELECT run_id FROM runs WHERE label = 'synthetic-after'").values
    old, new = (short_hash("gemm", "rust", night) for night in (100, 900))
    first, last = (f"commit={short_hash(night)}" for night in (100, 900))
    history = f"FROM history WHERE series_id = '{series}'"

    def compared(a: str, b: str) -> tuple[str, tuple[str, ...]]:
        return f"compare?{urlencode({'a': a, 'b': b})}", ("compare", a, b)

    return {
        "overview": ("", ("findings",)),
        "changes": ("changes", ("changes",)),
        "series": ("series", ("history",)),
        "one series": (f"trend?id={series}", ("sql", history)),
        "five series overlaid": (f"overlay?id={series}&by=param", ("history", "--suite", "gemm", "kernel_7")),
        "choosing a comparison": ("comparisons", ("runs",)),
        "two runs": compared(old, new),
        "two commits, all 1,000 series": compared(first, last),
        "two backends": compared("suite=gemm,backend=pytorch", "suite=gemm,backend=rust"),
        "two runs with profiles": compared("synthetic-before", "synthetic-after"),
        "profile": (f"profile?id={profiled}", ("profile", profiled)),
        "sweep": ("sweep?of=synthetic-sweep&by=n", ("sweep", "synthetic-sweep", "--by", "n")),
        "speedup": ("speedup?of=gemm/pytorch/rust", ("speedup", "pytorch", "rust", "--suite", "gemm")),
        "break-even": ("break-even", ("break-even", "synthetic-sweep")),
        "runs": ("runs", ("runs",)),
        "one run": (f"run?id={new}", ("sql", f"FROM results WHERE run_id = '{new}'")),
        "console": (f"sql?{urlencode({'q': 'FROM runs LIMIT 100'})}", ("sql", "FROM runs LIMIT 100")),
    }


def live(home: Path, rounds: int) -> None:
    land_samples(str(home))
    os.environ["PREFECT_SERVER_API_AUTH_STRING"] = ":".join(LOGIN)
    command = [sys.executable, "-m", "benchhouse", "dashboard", "--serve", "--port", "0", "--home", home]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            address = server.stdout.readline().split()[-1]
            quiet = [f"--disable-{name}" for name in ("gpu", "background-networking", "component-update", "sync")]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
            print("| page | drawn | complete | command line | complete against it |\n|---|---:|---:|---:|---:|")
            print(
                "| overview, at the very first start | {:.1f} s | {:.1f} s | | |".format(
                    *page_seconds(browser, address)
                )
            )
            for name, (route, words) in pages_of(home).items():
                taken = [page_seconds(browser, f"{address}#/{route}") for _ in range(rounds)]
                drawn, whole = map(statistics.median, zip(*taken, strict=True))
                asked = seconds(*words, "--home", home)
                print(f"| {name} | {drawn:.2f} s | {whole:.2f} s | {asked:.2f} s | {whole / asked:.2f}× |", flush=True)
            land(home, SUITES[0], BACKENDS[0], range(NIGHTS, NIGHTS + 1))
            print("| overview, after a new run | {:.2f} s | {:.2f} s | | |".format(*page_seconds(browser, address)))
        finally:
            server.terminate()


def written(home: Path, site: Path) -> None:
    land(home, SUITES[0], BACKENDS[0], range(20), MANY_CASES)
    searching, writing = seconds("changes", "--home", home), seconds("dashboard", "--home", home, "--out", site)
    sizes = [file.stat().st_size for file in site.rglob("*.*")]
    print(f"\nThe site has {len(sizes)} files and {sum(sizes) / 1e6:.1f} MB.")
    print(f"Writing it takes {writing:.1f} s, which is {writing / searching:.1f} times as long as `changes`.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cache", type=Path, required=True, help="where the warehouse is built and kept")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    fill(cached := options.cache.absolute() / "dashboard")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["BENCHHOUSE_CACHE_DIR"] = f"{scratch}/cache"
        live(shutil.copytree(cached, Path(scratch, "home")), options.rounds)
        written(Path(scratch, "wide"), Path(scratch, "site"))


if __name__ == "__main__":
    main()
