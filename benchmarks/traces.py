"""Times `benchhouse profile` on a torch.profiler trace beside Holistic Trace Analysis's kernel breakdown.

    python benchmarks/traces.py TRACE.json [--larger TRACE.json]

Any trace of a GPU serves. uv installs Holistic Trace Analysis into an environment of its own, as it needs JupyterLab.
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from costs import BENCHHOUSE, Cost, cost_of, in_turns, show

PEER = "HolisticTraceAnalysis==0.5.0"
BREAKDOWN = """
import sys
from hta.trace_analysis import TraceAnalysis
print(TraceAnalysis(trace_dir=sys.argv[1]).get_gpu_kernel_breakdown(visualize=False))
"""
ROUNDS = 3
REPEATS = 3


def first_report(trace: Path, home: Path) -> Cost:
    shutil.rmtree(home, ignore_errors=True)
    return cost_of(BENCHHOUSE, "profile", trace, "--home", home)


def size_of(trace: Path) -> str:
    return f"{trace.stat().st_size / 1e6:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--larger", type=Path, help="a longer trace of the same work")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home, peer, traces = (Path(scratch, name) for name in ("home", "peer", "traces"))
        subprocess.run(["uv", "venv", "--quiet", peer], check=True)
        subprocess.run(["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", peer, PEER], check=True)
        traces.mkdir()
        (traces / options.trace.name).symlink_to(options.trace.resolve())
        theirs, ours = in_turns(
            ROUNDS,
            lambda: [cost_of(peer / "bin/python", "-c", BREAKDOWN, traces)],
            lambda: [first_report(options.trace, home) for _ in range(REPEATS)],
        )
        print("| first report, landing included | Holistic Trace Analysis | benchhouse | result |\n|---|---|---|---|")
        show(f"a trace of {size_of(options.trace)}", theirs, ours, f"{theirs.seconds / ours.seconds:.1f} times as fast")
        if options.larger:
            larger = first_report(options.larger, home)
            show(f"a trace of {size_of(options.larger)}", "", larger, larger.growth_over(ours))


if __name__ == "__main__":
    main()
