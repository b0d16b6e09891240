"""`benchhouse changes` on real benchmark histories with known steps.

    python benchmarks/real_steps.py HISTORIES [--recordings FOLDER]

HISTORIES holds:
- SET.csv.gz for each set, in the `table` format. A benchmark is named SOURCE/NAME, and a commit is a letter and the
  point's index.
- truth.csv, with the columns set, benchmark, index and kind. The kind `step` must be found; an alarm at any other kind
  of mark is neither right nor wrong.
- optionally peers.json, the alarms of other tools as {tool: {set: {benchmark: [index]}}}.

FOLDER holds CSV files with a column of times for each benchmark and a row for each run of unchanged code.
"""

import argparse
import csv
import gzip
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from simulated_history import land, print_table
from step_scores import calibration, changes, paired

import benchhouse

TOLERANCE = 5


def searched(path):
    """The names of the set's benchmarks, and their steps."""
    text = gzip.decompress(path.read_bytes()).decode()
    with tempfile.TemporaryDirectory() as folder:
        table, home = Path(folder, "histories.csv"), Path(folder, "home")
        table.write_text(text)
        benchhouse.ingest(table, home=home)
        return sorted({row["benchmark"] for row in csv.DictReader(text.splitlines())}), changes(home)


def judge(alarms, marks):
    """Whether each alarm is at a step. Those at other marks are left out."""
    hits = paired(alarms, [index for index, kind in marks if kind == "step"], TOLERANCE)
    excused = paired(set(alarms) - hits, [index for index, kind in marks if kind != "step"], TOLERANCE)
    return {alarm: alarm in hits for alarm in alarms if alarm not in excused}


def score(found, marks, names):
    """Precision, recall and F1."""
    judged = [is_real for name in names for is_real in judge(found.get(name, []), marks[name]).values()]
    hits, steps = sum(judged), count_steps(marks, names)
    return hits / max(len(judged), 1), hits / max(steps, 1), 2 * hits / max(len(judged) + steps, 1)


def count_steps(marks, names):
    return sum(kind == "step" for name in names for _, kind in marks[name])


def score_histories(folder):
    truth = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader((folder / "truth.csv").read_text().splitlines()):
        truth[row["set"]][row["benchmark"]].append((int(row["index"]), row["kind"]))
    peers = json.loads(path.read_text()) if (path := folder / "peers.json").exists() else {}
    for title, marks in truth.items():
        names, found = searched(folder / f"{title}.csv.gz")
        sources = defaultdict(list, {"all": names})
        for name in names:
            sources[name.split("/")[0]].append(name)
        table = []
        for source, members in sources.items():
            ours = zip(("precision", "recall", "F1"), score(found, marks, members), strict=True)
            table.append(
                {title: source, "series": len(members), "steps": count_steps(marks, members)}
                | {column: f"{value:.2f}" for column, value in ours}
                | {f"{tool} F1": f"{score(sets[title], marks, members)[2]:.2f}" for tool, sets in peers.items()}
            )
        print_table(table)
        judged = [
            (found[name][at], is_real) for name in names for at, is_real in judge(found[name], marks[name]).items()
        ]
        if judged:
            print_table(calibration(judged))


def score_recordings(folder):
    table = []
    for path in sorted(folder.glob("*.csv")):
        times = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2).T
        with tempfile.TemporaryDirectory() as scratch:
            found = changes(land(Path(scratch), times, [f"c{run}" for run in range(times.shape[1])]))
        confidences = [confidence for steps in found.values() for confidence in steps.values()]
        table.append(
            {"recording": path.stem, "series": len(times), "runs": times.shape[1], "false steps": len(confidences)}
            | {f"of them at {least} or more": sum(each >= least for each in confidences) for least in (0.9, 0.99)}
        )
    print_table(table)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("histories", type=Path)
    parser.add_argument("--recordings", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    score_histories(options.histories)
    if options.recordings:
        score_recordings(options.recordings)


if __name__ == "__main__":
    main()
