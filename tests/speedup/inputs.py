"""Synthetic inputs for the speedup and break-even tests."""

import json
from pathlib import Path

from warehouse.loading.assembly import RunAssembly
from warehouse.readers.input.source import Source
from warehouse.readers.registry import readers_for
from warehouse.store.landing import Landing

# Factors around a median of exactly 1, in an order that a tool might print them.
SPREAD = (1.0, 0.98, 1.02, 0.99, 1.01, 0.97, 1.03)


def write(path, text):
    Path(path).write_text(text, encoding="utf-8")
    return str(path)


def land_together(home, runs):
    """Lands each (Run, text) in one commit, which is much quicker than one each."""
    with Landing(home, runs[0][0].run_id) as landing:
        for run, text in runs:
            source, assembly = Source.pasted(text), RunAssembly(landing, run.run_id)
            assembly.read(source, readers_for(source))
            assembly.finish(run)
        landing.commit()


def entry(name, n_points=None, ms=4.0, **more):
    return {"name": name, "mean_time_ms": ms} | ({"n_points": n_points} if n_points else {}) | more


def pytorch_json(*entries, device="cpu", version="2.5.1", **more):
    return json.dumps({"device": device, "version": version, **more, "benchmarks": entries}, indent=1)


def criterion_text(*cases, margin=0.01):
    """Each case is a name, or a name and milliseconds."""
    timed = [(case, 2.0) if isinstance(case, str) else case for case in cases]
    return "".join(
        f"{name}\n{'':24}time:   [{ms * (1 - margin):.9f} ms {ms:.9f} ms {ms * (1 + margin):.9f} ms]\n"
        for name, ms in timed
    )


def repetitions(backend, ms, n=1000, *, threads=8, kernel="scan", spread=SPREAD, **more):
    return [
        {
            "kernel": kernel,
            "S": 1,
            "n": n,
            "backend": backend,
            "threads": threads,
            "wall_seconds": ms * factor / 1000,
            "device_seconds": 0.0 if backend == "cpu" else ms * factor / 2000,
            "precision": "f32",
            "peak_rss_after": 5_000_000 + 100_000 * index,
            "rep": index,
        }
        | more
        for index, factor in enumerate(spread)
    ]


def sweep_jsonl(*groups):
    return "".join(json.dumps(line) + "\n" for group in groups for line in group)


def against_one_ms(accelerator_ms, backend="metal", **more):
    """The CPU takes 1 ms at every size; `accelerator_ms` maps a size to the accelerator's time."""
    return [
        line
        for n, ms in accelerator_ms.items()
        for line in repetitions("cpu", 1, n, **more) + repetitions(backend, ms, n, **more)
    ]
