"""Scores the steps that `benchhouse changes` found against known ones."""

import json
import subprocess
import sys
from collections import defaultdict
from itertools import pairwise

import numpy as np

CONFIDENCE_BOUNDS = (0.5, 0.8, 0.95, 0.99, 1)


def changes(home):
    """For each benchmark, the confidence of its steps by index. A commit's name must be a letter and the index."""
    command = [sys.executable, "-m", "benchhouse", "changes", "--format", "json", "--home", home]
    found = defaultdict(dict)
    for step in json.loads(subprocess.run(command, check=True, capture_output=True).stdout):
        found[step["benchmark"]][int(step["commit_sha"][1:])] = step["confidence"]
    return found


def paired(alarms, places, tolerance):
    """The alarms that have a place of their own within `tolerance`. The closest pairs are made first."""
    partners = {}
    for distance, alarm, place in sorted((abs(alarm - place), alarm, place) for alarm in alarms for place in places):
        if distance <= tolerance and alarm not in partners and place not in partners.values():
            partners[alarm] = place
    return set(partners)


def calibration(judged):
    """Table rows that set the stated confidence beside the share of real steps, from pairs of (confidence, is_real)."""
    confidences, is_real = np.array(judged).T
    bins = np.digitize(confidences, CONFIDENCE_BOUNDS[1:-1])
    return [
        {
            "confidence": f"{low} to {high}",
            "steps": int(chosen.sum()),
            "mean confidence": f"{confidences[chosen].mean():.1%}",
            "real": f"{is_real[chosen].mean():.1%}",
        }
        for number, (low, high) in enumerate(pairwise(CONFIDENCE_BOUNDS))
        if (chosen := bins == number).any()
    ]
