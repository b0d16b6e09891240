"""A synthetic project with the files, commits, labels and runs that the manual names. Each time is made up."""

import gzip
import json
import shutil
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from benchhouse.demo import synthetic
from flows.measuring.pending import RUN_LOG, Collected, Parsed, Pending
from tests.lab.support import commit, git, script, write_suite
from tests.manual.pages import ROOT
from tests.profiles import logs
from tests.profiles.test_torch_trace import event, trace
from tests.speedup.inputs import against_one_ms, criterion_text, entry, pytorch_json, sweep_jsonl
from warehouse.home import local_folder
from warehouse.loading.run import Run, short_hash
from warehouse.store.landing import Landing

FIXTURES = ROOT / "tests/readers/fixtures"
HOME = ".benchhouse"


def timings(matmul_ms):
    return criterion_text(("matmul/1024", matmul_ms), ("mlp_forward/64", 2))


def build():
    """In the current folder."""
    _write_history()
    _write_inputs()
    _land_runs()


def _write_history():
    """matmul takes 10 ms at v1.4, 13 ms on main, and 6.5 ms on the branch that is checked out."""
    write_suite('[backends.rust]\nrun = "./bench"')
    write_suite('[backends.rust]\nrun = "./bench"\ncwd = ".."\nqueue = "lab-3"', "kernels")
    write_suite('[backends.rust]\nrun = "./bench"\ncwd = ".."', "models", "models")
    script("bench", "cat timings.txt")
    commit({"timings.txt": timings(10), "bench.py": "sum(range(1000))\n"})
    git("tag", "v1.4")
    commit({"timings.txt": timings(13)}, "Check bounds")
    commit({}, "Prepare a release")
    git("switch", "--create", "tiles")
    commit({"timings.txt": timings(6.5)}, "Multiply in tiles")


def _write_inputs():
    shutil.copytree(FIXTURES / "criterion", "target/criterion")
    shutil.copy(FIXTURES / "llama-bench.md", "paste.md")
    Path("old-logs").mkdir()
    for name in ("criterion.txt", "go.txt"):
        shutil.copy(FIXTURES / name, "old-logs")
    files = {
        "before.log": synthetic.hexagon_log(1, {}),
        "after.log": synthetic.hexagon_log(1, {"SOFT_MAX": 2}),
        "tiles.csv": "benchmark,threads,tile,value,unit\ngemm,1,32,6,ms\ngemm,4,32,2,ms\ngemm,4,64,2.1,ms\n",
        "sweep.jsonl": sweep_jsonl(against_one_ms({100: 4, 1000: 2, 10_000: 0.5})),
        "threads.csv": "benchmark,n_threads,value,unit\nsort,4,3,ms\nsort,8,2,ms\n",
        "cpu.txt": criterion_text(("saxpy/64", 1), ("saxpy/4096", 8)),
        "gpu.txt": criterion_text(("saxpy/64", 2), ("saxpy/4096", 4)),
        "rust.txt": timings(10),
        "torch.json": pytorch_json(entry("mlp_forward", 64, ms=6)),
    }
    for name, text in files.items():
        Path(name).write_text(text)
    speed = {"model_type": "llama", "backends": "HTP", "n_prompt": 0, "n_gen": 64, "avg_ts": 40.5, "stddev_ts": 1}
    profile = f"[ -z \"$GGML_HEXAGON_PROFILE\" ] || echo '{logs.op()}' >&2"
    script("phone-llama-bench", f"echo '{json.dumps(speed)}'; {profile}")
    # HMX, which is thread 10, waits for three quarters of the op.
    busy = logs.span("HMX_COMP", 10, 0, 25_000)
    logs.write(logs.batch(1), logs.op("MUL_MAT", 50), *busy, logs.CLOSING, name="trace.log")
    on_a_gpu = Path(trace(event("aten::mm", 0, 20), event("gemm", 30, 100, "kernel", 7, device=0)))
    Path("trace.pt.trace.json.gz").write_bytes(gzip.compress(on_a_gpu.read_bytes()))


def _land_runs():
    def measured(run_id, printed, days_ago, backend="rust", **fields):
        """What a flow leaves for landing."""
        time = datetime.now(UTC) - timedelta(days=days_ago)
        fields |= {"started_at": time, "commit_time": time, "suite": "kernels", "host": "lab-3", "backend": backend}
        (folder := local_folder(HOME) / "pending" / run_id).mkdir(parents=True)
        (folder / RUN_LOG).write_text(printed)
        return Pending(folder, Collected(Run(run_id, run_id, "cli", **fields), {RUN_LOG: None}))

    runs = [measured("3fa9c1d2e5b70a44", Path("trace.log").read_text(), 100, "hexagon")]
    for backend, ms in (("pytorch", 8), ("eager", 9), ("compiled", 3)):
        runs.append(measured(short_hash(backend), pytorch_json(entry("mlp_forward", 64, ms)), 30, backend))
    nights = [(short_hash(night), 10) for night in range(4)]
    nights += [("3f2a91c5d8e07b66", 13), (short_hash(5), 13), (git("rev-parse", "main"), 13)]
    for night, (sha, ms) in enumerate(nights):
        runs.append(measured(short_hash("night", night), timings(ms), 20 - night, commit_sha=sha))
    runs.append(measured("77e0c3a1b2d4f596", timings(6.5), 1, commit_sha=git("rev-parse", "tiles"), branch="tiles"))
    for pending in runs:
        Parsed(pending, pending.latest, partial(Landing, str(local_folder(HOME)))).land()
    unlanded = measured("4f9c2a7d1e0b8c36", timings(7), 0)
    unlanded.complete(unlanded.latest)
