"""Gates at 5% on the Rust half of examples/rust-vs-pytorch, really built and run, unchanged and with 15% planted.

python benchmarks/real_gates.py [--gates 10] [--neighbours 1]

Criterion gets 0.15 s a benchmark, where the example gives it 1.25 s, and the profile pass is left out.
"""

import argparse
import multiprocessing
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).parent.parent / "examples" / "rust-vs-pytorch"
BRIEFLY = "--noplot --warm-up-time 0.05 --measurement-time 0.1"
FORWARD = "    pub fn forward(&self, input: &Array2<f32>) -> Array2<f32> {\n"
# At one size, 3 calls in 20 do their work twice.
PLANTED = """
        static CALLS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        if input.nrows() == SIZES[1] && CALLS.fetch_add(3, std::sync::atomic::Ordering::Relaxed) % 20 < 3 {
            std::hint::black_box(self.activations(input));
        }
"""


def neighbour():
    """Copies memory and sleeps, each for a random few seconds."""
    block = bytearray(50_000_000)
    while True:
        until = time.monotonic() + random.uniform(0.5, 5)
        while time.monotonic() < until:
            bytes(block)
        time.sleep(random.uniform(0.5, 5))


def replace_in(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def commit(folder, tag):
    git = ["git", "-c", "user.name=benchhouse", "-c", "user.email=benchhouse@example.org"]
    for words in (["init", "-b", "main"], ["add", "-A"], ["commit", "--allow-empty", "-m", tag], ["tag", tag]):
        subprocess.run([*git, *words], cwd=folder, check=True, capture_output=True)


def gate(folder, ref):
    began = time.monotonic()
    words = ["run", "--backend", "rust", "--ref", ref, "--against", "base", "--fail-on-regression", "5"]
    done = subprocess.run([sys.executable, "-m", "benchhouse", *words], cwd=folder, capture_output=True, text=True)
    print(f"{ref}: exit {done.returncode} after {time.monotonic() - began:.0f} s.", done.stderr.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gates", type=int, default=10, help="of each kind")
    parser.add_argument("--neighbours", type=int, default=1, help="0 if the machine is busy already")
    arguments = parser.parse_args()
    for _ in range(arguments.neighbours):
        multiprocessing.Process(target=neighbour, daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(EXAMPLE, Path(scratch, "mlp"), ignore=shutil.ignore_patterns("target", ".benchhouse"))
        replace_in(folder / "benchhouse.toml", "--noplot", BRIEFLY)
        replace_in(folder / "benchhouse.toml", '[backends.rust.profile]\nwith = "perf"\n', "")
        commit(folder, "base")
        commit(folder, "unchanged")
        replace_in(folder / "src" / "lib.rs", FORWARD, FORWARD + PLANTED)
        commit(folder, "planted")
        for ref in ["unchanged", "planted"] * arguments.gates:
            gate(folder, ref)


if __name__ == "__main__":
    main()
