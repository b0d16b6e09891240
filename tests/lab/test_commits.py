"""--ref, --against, the gate on `run`, and bisect, in real git repositories."""

import shutil
from pathlib import Path

import pytest

from tests.lab.support import PYTHON, commit, git, write_suite

pytestmark = pytest.mark.usefixtures("api")

# A made-up time: the level in the built file, give or take half a percent.
BENCH = """
import random
print("benchmark,value,unit")
for name, level in (("steady", 5), ("kernel", float(open("built").read()))):
    print(f"{name},{level * random.uniform(0.995, 1.005)},ms")
"""


@pytest.fixture
def builds(tmp_path_factory):
    """Writes the suite, and returns the file that gets a line for each build."""
    counter = tmp_path_factory.mktemp("counter") / "builds"
    write_suite(f"""
        [backends.main]
        build = "echo $FLAVOUR >> {counter}; grep -qv broken level && cp level built"
        run = "{PYTHON} bench.py"
    """)
    Path("bench.py").write_text(BENCH)
    Path(".gitignore").write_text("built\n")
    return counter


def test_a_ref_is_built_apart_and_its_build_is_used_again(cli, sql, builds, home, monkeypatch):
    old = commit({"level": "10"})
    commit({"level": "20"})
    Path("level").write_text("30")
    before = git("status", "--porcelain", "--ignored"), git("reflog"), git("worktree", "list")

    def builds_after_a_run():
        assert cli("run", "--ref", "HEAD~1").code == 0
        return builds.read_text().count("\n")

    assert [builds_after_a_run(), builds_after_a_run()] == [1, 1]
    next(home.glob("checkouts/*/*/built")).unlink()
    assert builds_after_a_run() == 2
    monkeypatch.setenv("FLAVOUR", "debug")
    assert builds_after_a_run() == 3

    assert (git("status", "--porcelain", "--ignored"), git("reflog"), git("worktree", "list")) == before
    measured = sql("SELECT commit_sha, branch, dirty, round(value, 3) AS value FROM results WHERE benchmark = 'kernel'")
    assert measured == [{"commit_sha": old, "branch": "main", "dirty": False, "value": 0.01}] * 4


def test_checkouts_do_not_share_cargos_target_folder(cli, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", "/shared/target")
    write_suite('[backends.x]\nbuild = "echo $CARGO_TARGET_DIR"\nrun = "echo $CARGO_TARGET_DIR; pwd; exit 1"')
    commit({})
    cli("run", "--ref", "main")
    at_build, at_run, folder = cli("log", "latest").out.split()
    assert at_build == at_run == f"{folder}/target"


def test_a_commit_off_the_baseline_branch_is_no_baseline(cli, sql, builds):
    commit({"level": "10"})
    git("switch", "-c", "idea")
    sha = commit({"level": "20"})
    git("switch", "main")
    assert cli("run", "--ref", sha).code == cli("run", "--ref", "idea").code == 0
    assert sql("SELECT DISTINCT branch, is_baseline FROM history ORDER BY branch") == [
        {"branch": "detached", "is_baseline": False},
        {"branch": "idea", "is_baseline": False},
    ]


@pytest.mark.parametrize("ref", ["--output=written", "nowhere", "HEAD; touch written"])
def test_a_ref_is_only_ever_a_commit(cli, builds, ref):
    commit({"level": "10"})
    done = cli("run", f"--ref={ref}")
    assert done.code == 2
    assert "is not a commit of this repository" in done.err
    assert not Path("written").exists()


def test_against_builds_both_then_measures_in_turns_and_gates(cli, sql, builds, api):
    commit({"level": "10"})
    Path("level").write_text("15")
    done = cli("run", "--against", "main", "--fail-on-regression", "20", "--format", "json")

    assert done.code == 1
    (kernel,) = [row for row in done.rows if row["benchmark"] == "kernel"]
    assert (kernel["verdict"], kernel["runs_a"], kernel["runs_b"]) == ("slower", 5, 5)
    assert kernel["delta_pct"] == pytest.approx(50, abs=2)
    assert builds.read_text().count("\n") == 2
    runs = sql("SELECT tags['side'] AS side, flow_run_id FROM runs ORDER BY started_at")
    assert [{run["side"] for run in runs[turn : turn + 2]} for turn in range(0, 10, 2)] == [{"a", "b"}] * 5
    assert "Gate failed" in api.artifacts(runs[0]["flow_run_id"])["kernels-comparison"]
    assert cli("run", "--against", "main", "--repeats", "3", "--fail-on-regression", "60").code == 0


def test_the_gate_compares_with_the_last_baseline_commit_and_never_passes_without_one(cli, builds):
    gate = ("run", "--repeats", "3", "--fail-on-regression", "10")
    commit({"level": "10"})
    first = cli(*gate)
    assert first.code == 2
    assert "no baseline yet" in first.err
    commit({"level": "15"})
    assert [cli(*gate).code, cli(*gate).code] == [1, 1]
    git("switch", "-c", "idea")
    commit({"level": "15", "unrelated": ""})
    assert cli(*gate).code == 0


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_bisect_names_a_real_slowdown_among_sixteen_commits_past_a_broken_build(cli, sql):
    program = """
        #include <stdio.h>
        #include <time.h>
        int main(void) {{
            clock_t began = clock();
            for (volatile long i = 0; i < {work}; i++) {{}}
            printf("benchmark,value,unit\\nspin,%f,s\\n", (double)(clock() - began) / CLOCKS_PER_SEC);{end}
    """
    write_suite('[backends.c]\nbuild = "cc -o spin spin.c"\nrun = "./spin"')
    shas = [
        commit({"spin.c": program.format(work=10**7 * (20 if n >= 11 else 1), end="" if n == 8 else "}")}, f"step {n}")
        for n in range(16)
    ]
    done = cli("bisect", shas[0], "main", "--benchmark", "spin", "--format", "json")

    assert done.code == 0
    (row,) = done.rows
    assert (row["commit_sha"], row["previous_commit_sha"], row["verdict"]) == (shas[11], shas[10], "slower")
    assert sql("SELECT commit_sha FROM runs WHERE status = 'failed'") == [{"commit_sha": shas[8]}]
    landed = sql("FROM runs")
    assert len({run["commit_sha"] for run in landed}) <= 8
    assert "step 11" in cli("bisect", shas[0], "main", "--benchmark", "spin").out
    assert len(sql("FROM runs")) == len(landed)


def test_bisect_names_the_op_and_owns_up_to_an_untestable_neighbour(cli, builds):
    with Path("benchhouse.toml").open("a") as suite:
        suite.write('[backends.ops]\nrun = "sh profile.sh"\n')
    line = 'echo "ggml-hex: HTP0 profile-op {}|a|8:1 -> 8:1|f32 -> f32|4:32|----|usec {} cycles 9 start 1 mhz 1.0"\n'
    Path("profile.sh").write_text(line.format("ADD", 50) + line.format("ROPE", "$(cat level)"))
    shas = [commit({"level": level}) for level in ("10", "10", "broken", "20", "20")]
    done = cli("bisect", shas[0], shas[4], "--benchmark", "kernel", "--format", "json")

    (row,) = done.rows
    assert (row["commit_sha"], row["previous_commit_sha"], row["untested_shas"]) == (shas[3], shas[1], [shas[2]])
    assert row["op"] == "ROPE"


def test_bisect_says_when_there_is_nothing_to_find(cli, builds):
    Path("bench.py").write_text('print("benchmark,value,unit\\nkernel,1,ms")')
    good, bad = commit({"level": "10"}), commit({"level": "10"})
    same = cli("bisect", good, bad, "--benchmark", "kernel", "--max-repeats", "3")
    assert (same.code, "GOOD and BAD do not differ" in same.out) == (2, True)
    unknown = cli("bisect", good, bad, "--benchmark", "kernal")
    assert (unknown.code, "It reports kernel" in unknown.err) == (2, True)
    assert "does not come before" in cli("bisect", bad, good, "--benchmark", "kernel").err
