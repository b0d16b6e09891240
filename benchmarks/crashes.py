"""Kills writers, a compactor and a forgetter at random moments, and counts runs lost, doubled or partial.

python benchmarks/crashes.py [--kills 200] [--home s3://BUCKET/PREFIX]
"""

import argparse
import multiprocessing
import random
import sys
import tempfile
import time
from collections import Counter
from datetime import timedelta
from pathlib import Path

from warehouse.checking import check
from warehouse.store.database import Database
from warehouse.store.delta.log import Snapshot
from warehouse.store.landing import Landing
from warehouse.store.upkeep.cleanup import GRACE, clean_up
from warehouse.store.upkeep.compaction import compact
from warehouse.store.upkeep.removal import forget

ROWS = {"runs": 1, "results": 5, "ops": 50}


def land(database: Database, run_id: str) -> None:
    with Landing(database, run_id) as landing:
        landing.add("runs", [{"run_id": run_id, "input_id": run_id, "result_count": ROWS["results"]}])
        landing.add("results", [{"run_id": run_id, "is_primary": True, "value": 1.0}] * ROWS["results"])
        landing.add("ops", [{"run_id": run_id, "seq": seq} for seq in range(ROWS["ops"])])
        landing.commit()


def note(journal: Path, event: str, run_id: str) -> None:
    with journal.open("a") as file:
        file.write(f"{event} {run_id}\n")


def noted(journal: Path, event: str) -> set[str]:
    return {line.split()[1] for line in journal.read_text().splitlines() if line.startswith(f"{event} ")}


def writer(home: str, journal: Path, chance: random.Random) -> None:
    with Database(home) as database:
        while True:
            # Drawn from a narrow range, so that writers often race to land the same input.
            run_id = f"run-{len(noted(journal, 'landed')) + chance.randrange(6)}"
            land(database, run_id)
            note(journal, "landed", run_id)


def forgetter(home: str, journal: Path, chance: random.Random) -> None:
    with Database(home) as database:
        while True:
            run_id = f"doomed-{chance.getrandbits(64)}"
            land(database, run_id)
            forget(database, [run_id])
            note(journal, "forgot", run_id)


def compactor(home: str, journal: Path, chance: random.Random) -> None:
    while True:
        snapshot = Snapshot(home)
        compact(snapshot)
        clean_up(snapshot, GRACE if snapshot.storage.has_other_readers() else timedelta(0))
        time.sleep(chance.random() / 2)


def faults_now(home: str, journal: Path) -> dict[str, set[str]]:
    """What a reader finds wrong at this moment."""
    landed, forgotten = noted(journal, "landed"), noted(journal, "forgot")
    with Database(home) as database:
        counts = {t: Counter(database.query(f"SELECT run_id FROM stored_{t}").column("run_id")) for t in ROWS}
    seen = set().union(*counts.values())
    return {
        "lost": landed - seen,
        "doubled": {run for run in seen if any(counts[table][run] > rows for table, rows in ROWS.items())},
        "partial": {run for run in seen if any(counts[table][run] < rows for table, rows in ROWS.items())},
        "back after forget": forgotten & seen,
    }


def torment(home: str, *, kills: int, writers: int = 8, seed: int = 0, pause_s: float = 0.3) -> dict[str, int]:
    chance = random.Random(seed)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["warehouse.store.upkeep.removal", "pyarrow.compute", "filelock"])
    roles = [writer] * writers + [compactor, forgetter]
    faults: dict[str, set[str]] = {}
    failures = 0
    with tempfile.NamedTemporaryFile() as file:
        journal = Path(file.name)

        def start(index: int) -> multiprocessing.process.BaseProcess:
            process = context.Process(target=roles[index], args=(home, journal, random.Random(chance.random())))
            process.start()
            return process

        def kill(index: int) -> bool:
            """Whether it had ended by itself, which none should."""
            processes[index].kill()
            processes[index].join()
            return processes[index].exitcode != -9

        def look() -> None:
            for kind, run_ids in faults_now(home, journal).items():
                faults.setdefault(kind, set()).update(run_ids)

        processes = [start(index) for index in range(len(roles))]
        try:
            for number in range(kills):
                # Each kill waits for some progress, or on a busy machine all would fall in start-up.
                size, deadline = journal.stat().st_size, time.monotonic() + 30
                while journal.stat().st_size == size and time.monotonic() < deadline:
                    time.sleep(0.01)
                time.sleep(chance.random() * pause_s)
                victim = chance.randrange(len(roles))
                failures += kill(victim)
                processes[victim] = start(victim)
                if number % 5 == 0:
                    look()
        finally:
            failures += sum(map(kill, range(len(roles))))
        look()
        done = {"kills": kills, "landed": len(noted(journal, "landed")), "forgotten": len(noted(journal, "forgot"))}
    counts = {kind: len(run_ids) for kind, run_ids in faults.items()}
    return done | counts | {"failed processes": failures, "damage": len(check(home))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--home", help="an empty home; default: a temporary folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        outcome = torment(options.home or folder, kills=options.kills, seed=options.seed)
    for line in (outcome, ["---:"] * len(outcome), outcome.values()):
        print(f"| {' | '.join(map(str, line))} |")
    sys.exit(any(list(outcome.values())[3:]))


if __name__ == "__main__":
    main()
