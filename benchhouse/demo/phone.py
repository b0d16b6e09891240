"""A month of synthetic nightly runs on a phone's NPU: one op gets slower, and one night the phone is not there."""

import random
from collections.abc import Iterator
from dataclasses import replace

from benchhouse.demo import synthetic
from warehouse.loading.assembly import RunAssembly
from warehouse.loading.run import Run, short_hash
from warehouse.loading.sources import keep
from warehouse.readers.input.source import Source
from warehouse.readers.records import Case, Metric, Reader
from warehouse.readers.registry import readers_for
from warehouse.store.landing import Landing

SUITE = "synthetic-hexagon"
NIGHTS = 32
STEP_NIGHT = 27
FAILED_NIGHT = 18

# Benchmark, tokens a second, and what is left of that after the step.
_SPEEDS = (("tg128", 41.0, 0.954), ("pp512", 620.0, 1.0))
# The two nights that were profiled: their labels, and the ops that are slower.
_PROFILES = {STEP_NIGHT - 1: ("synthetic-before", {}), STEP_NIGHT: ("synthetic-after", {"SOFT_MAX": 2.2})}
_FAILURE = "adb: no devices/emulators found"


def land_nights(home: str) -> None:
    with Landing(home, SUITE) as landing:
        for night, (commit, time) in enumerate(synthetic.nights(NIGHTS)):
            run_id = short_hash(SUITE, night)
            run = Run(run_id, run_id, "demo", suite=SUITE, backend="llama", host="synthetic", device="hexagon")
            run = replace(run, started_at=time, commit_sha=commit, commit_time=time)
            assembly = RunAssembly(landing, run_id)
            if night == FAILED_NIGHT:
                keep(landing, run_id, "log", "run.log", {"": Source.pasted(f"{_FAILURE}\n")})
                assembly.finish(replace(run, status="failed", exit_code=1, error=_FAILURE))
                continue
            assembly.read(Source.pasted(str(night)), [Reader("synthetic", lambda source: True, _speeds)])
            if night in _PROFILES:
                label, slower = _PROFILES[night]
                run, log = replace(run, label=label), Source.pasted(synthetic.hexagon_log(night, slower))
                assembly.read(log, readers_for(log))
            assembly.finish(run)
        landing.commit()


def _speeds(source: Source) -> Iterator[Case]:
    """The source holds the night's number."""
    night = int(b"".join(source.blocks()))
    noise = random.Random(night)
    for name, usual, step in _SPEEDS:
        level = usual * (step if night >= STEP_NIGHT else 1) * noise.gauss(1, 0.004)
        samples = [level * noise.gauss(1, 0.006) for _ in range(20)]
        yield Case(name, [Metric("tokens_per_second", "tok/s", samples=samples, higher_is_better=True)])
