"""The profilers that a backend's `profile` table can name, and the job that such a table stands for."""

from collections.abc import Sequence
from dataclasses import replace

from flows.suite.jobs import Job
from flows.suite.name_filters import NAME_PLACEHOLDER
from flows.targets.scripts import script

# Samples a second. They are primes, so that they do not keep step with a timer.
BRIEF_PERF_HZ, USUAL_HZ = 997, 251

_FORMATS = {"perf": "perf-script", "py-spy": "folded-stacks"}
_ADVICE = {
    "perf": {
        "how_to_install": "Install linux-perf on Debian, or linux-tools-generic on Ubuntu. It runs only on Linux.",
        "how_to_permit": "Allow it: sudo sysctl kernel.perf_event_paranoid=2. A container needs --cap-add PERFMON.",
    },
    "py-spy": {
        "how_to_install": "Install it: pip install py-spy",
        "how_to_permit": "It needs a Python program, root on macOS, and --cap-add SYS_PTRACE in a container.",
    },
}


def profile_job(job: Job, benchmarks: Sequence[str]) -> Job:
    """The job's profile pass, for these benchmarks or for all. It shares the job's build and device."""
    profile = job.backend.profile
    assert profile
    changes: dict[str, object]
    if profile.profiler:
        changes = {"collect": [], "format": _FORMATS[profile.profiler], "encoding": None}
    else:
        takes_names = any(map(NAME_PLACEHOLDER.search, profile.run))
        whole = [NAME_PLACEHOLDER.sub(lambda found: "" if found[1] == "names" else ".", text) for text in profile.run]
        changes = {"run": whole, "run_only": profile.run if takes_names else [], "collect": profile.collect}
        changes["format"] = None
    return replace(job, backend=job.backend.model_copy(update=changes), only=tuple(benchmarks), is_profile_pass=True)


def sampled(command: str, profiler: str, *, is_brief: bool) -> str:
    """A script that prints the command's profile. One benchmark `is_brief`, and a whole suite may take an hour."""
    rate = BRIEF_PERF_HZ if is_brief and profiler == "perf" else USUAL_HZ
    return script("sample.sh", command=command, profiler=profiler, rate=str(rate), **_ADVICE[profiler])
