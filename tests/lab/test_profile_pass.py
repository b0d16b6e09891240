"""A backend's profile pass, with real perf, py-spy and PyTorch. The times that are gated are made up."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.lab.support import PYTHON, commit, write_suite

# The program does `work` parts of work in check(), 2 in multiply(), and says that each part took a millisecond.
CPP = """
#include <cstdio>
#include <cstdlib>
#include <unistd.h>
namespace kernels {
volatile double sink;
__attribute__((noinline)) void check(int parts) { for (long i = 0; i < parts * 30000000L; i++) sink = sink + 1; }
__attribute__((noinline)) void multiply() { for (long i = 0; i < 60000000L; i++) sink = sink + 2; }
}
int main(int count, char** names) {
    kernels::check(WORK), kernels::multiply();
    std::printf("benchmark,value,unit\\nstep,%f,ms\\n", (2 + WORK) * (1 + getpid() % 7 * 0.001));
}
"""
PYTHON_BENCH = """
import os, time
def spin(parts):
    until = time.process_time() + parts * 0.2
    while time.process_time() < until: pass
def check(): spin(WORK)
def multiply(): spin(2)
def step(): check(), multiply()
step()
print(f"benchmark,value,unit\\nstep,{(2 + WORK) * (1 + os.getpid() % 7 * 0.001)},ms")
"""
TORCH_PROFILE = """
import torch
class Block(torch.nn.Module):
    def __init__(self, work):
        super().__init__()
        self.linear, self.work = torch.nn.Linear(128, 128), work
    def forward(self, x):
        for _ in range(20 * self.work - 19):
            x = torch.sin(x)
        return self.linear(x)
torch.set_num_threads(1)
model, x = torch.nn.Sequential(Block(1), Block(WORK), Block(1)), torch.randn(256, 128)
with torch.no_grad(), torch.profiler.profile(with_stack=True, with_modules=True) as profiler:
    for _ in range(20):
        model(x)
profiler.export_chrome_trace("trace.json")
print("benchmark,value,unit\\nstep,999,s")
"""
TIMES = "echo benchmark,value,unit; echo step,$(cat work).00$(($$ % 7)),ms"
GATE = ("run", "--against", "HEAD~1", "--fail-on-regression", "5")


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"needs {program} on PATH")


def two_commits(name, text):
    return [commit({name: text.replace("WORK", str(work)), "work": str(work)}) for work in (1, 4)]


def test_a_failed_gate_and_a_bisection_name_the_function_and_its_times_stay_out(api, cli, sql):
    needs("perf"), needs("c++")
    write_suite("""
        [backends.cpp]
        build = "c++ -O1 bench.cpp -o bench"
        run = "./bench"
        run_only = "./bench {names}"
        profile = { with = "perf" }
    """)
    Path(".gitignore").write_text("bench\n")
    good, bad = two_commits("bench.cpp", CPP)
    gate = cli(*GATE)
    assert gate.code == 1 and "Cause: kernels::check" in gate.out
    passes = sql("SELECT result_count, tags['profiled_benchmark'] AS name FROM runs WHERE backend = 'cpp:profile'")
    assert passes == [{"result_count": 0, "name": "step"}] * 6
    assert sql("SELECT DISTINCT backend FROM history") == [{"backend": "cpp"}]
    (pair,) = sql("FROM dashboard_pairs")
    (named,) = sql("FROM ab_cause($1, $2)", pair["selector_a"], pair["selector_b"])
    assert named["function"].startswith("kernels::check")
    (found,) = cli("bisect", good, bad, "--benchmark", "step", "--format", "json").rows
    assert found["commit_sha"] == bad and found["cause"].startswith("kernels::check")


def test_run_profile_adds_one_pass_under_py_spy(api, cli, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    write_suite(f'[backends.py]\nrun = "{PYTHON} -S bench.py"\nprofile = {{ with = "py-spy" }}')
    Path("bench.py").write_text(PYTHON_BENCH.replace("WORK", "6"))
    done = cli("run", "--profile")
    assert done.code == 0 and "spin (bench.py)" in done.out
    shares = {row["function"]: row["total_pct"] for row in cli("profile", "latest", "--format", "json").rows}
    assert shares["check (bench.py)"] > 1.5 * shares["multiply (bench.py)"] > 0


def test_a_finding_names_the_layer_from_a_command_of_your_own(api, cli, sql):
    if not (python := os.environ.get("TORCH_PYTHON")):
        pytest.skip("needs TORCH_PYTHON, a Python that has PyTorch")
    profile = f'run = "{shlex.quote(python)} trace_it.py {{names}}"\ncollect = ["trace.json"]'
    write_suite(f"[backends.torch]\nrun = {json.dumps(TIMES)}\n[backends.torch.profile]\n{profile}")
    Path(".gitignore").write_text("trace.json\n")
    for work in (1, 4):
        commit({"trace_it.py": TORCH_PROFILE.replace("WORK", str(work)), "work": str(work)})
        assert cli("run").code == 0
    assert cli("investigate").code == 1
    assert sql("SELECT cause FROM findings") == [{"cause": "aten::sin in Sequential_0/Block_1"}]
    assert sql("FROM results WHERE value = 999") == []


@pytest.mark.parametrize(
    ("perf", "remedy"),
    [(None, "Install linux-perf"), ("echo 'Access to performance monitoring is limited' >&2; exit 255", "paranoid")],
    ids=["missing", "forbidden"],
)
def test_a_perf_that_does_not_work_gives_the_remedy_and_costs_no_verdict(api, cli, sql, tool, perf, remedy):
    folder = tool("perf", perf or "").parent
    for program in ("sh", "cat", "mktemp", "rm", "head"):
        (folder / program).symlink_to(shutil.which(program))
    if not perf:
        (folder / "perf").unlink()
    backend = f'run = {json.dumps(TIMES)}\nenv = {{ PATH = "{folder}" }}\nprofile = {{ with = "perf" }}'
    write_suite(f"[backends.main]\n{backend}")
    two_commits("unused", "")
    gate = cli(*GATE)
    assert gate.code == 1 and "Gate failed: 1 benchmark" in gate.err and remedy in gate.err
    assert cli("run", "--profile").code == 0
    assert sql("SELECT DISTINCT backend, status FROM runs") == [{"backend": "main", "status": "ok"}]
