"""--ref, --against, the gate on `run`, and bisect, in real git repositories."""

import shutil
from pathlib import Path

import pytest

from tests.lab.support import PYTHON, commit, git, prints, write_suite

pytestmark = pytest.mark.usefixtures("api")

# A made-up time: the level in the built file, give or take half a percent.
BENCH = """
import os, random
drag = float(os.environ.get("DRAG", 1))
print("benchmark,value,unit")
for name, level in (("steady", 5), ("kernel", float(open("built").read()))):
    print(f"{name},{drag * level * random.uniform(0.995, 1.005)},ms")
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
    assert "is not a commit of this repository" in done.err and "The baseline branch is main" in done.err
    assert not Path("written").exists()


def test_against_builds_both_then_measures_in_turns_and_gates(cli, sql, builds, api):
    commit({"level": "10"})
    Path("level").write_text("15")
    done = cli("run", "--against", "main", "--fail-on-regression", "20", "--format", "json")

    assert done.code == 1
    assert "uncommitted changes in level, so" in done.err
    (kernel,) = [row for row in done.rows if row["benchmark"] == "kernel"]
    assert (kernel["verdict"], kernel["runs_a"], kernel["runs_b"]) == ("slower", 6, 6)
    assert kernel["delta_pct"] == pytest.approx(50, abs=2)
    assert builds.read_text().count("\n") == 2
    runs = sql("SELECT tags['ab_side'] AS side, flow_run_id FROM runs ORDER BY started_at")
    assert [{run["side"] for run in runs[turn : turn + 2]} for turn in range(0, 12, 2)] == [{"a", "b"}] * 6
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


@pytest.mark.parametrize("stranger", ["amended", "reset", "ahead of the branch"])
def test_the_gate_compares_only_with_an_ancestor_and_names_it(cli, builds, stranger):
    good = commit({"level": "10"})
    cli("run", "--repeats", "2")
    commit({"level": "15"})
    cli("run", "--repeats", "2")
    if stranger == "amended":
        git("commit", "--amend", "-m", "reworded")
    else:
        git(*(["reset", "--hard"] if stranger == "reset" else ["switch", "-c", "idea"]), good)
        commit({})
        commit({"level": "14"})
    done = cli("run", "--repeats", "3", "--fail-on-regression", "10")
    assert (done.code, f"The baseline {good[:10]} (A)" in done.out) == (1, True)


def test_the_gate_never_passes_on_its_own_commit_or_on_a_guess(cli, builds, tmp_path_factory):
    gate = ("run", "--repeats", "2", "--fail-on-regression", "10")
    commit({"level": "10"})
    cli(*gate)
    git("commit", "--amend", "-m", "reworded")
    for refused in (cli(*gate), cli(*gate)):
        assert (refused.code, "no baseline yet among this commit's ancestors" in refused.err) == (2, True)
    itself = cli(*gate, "--against", "main")
    assert (itself.code, "the very commit that is judged" in itself.err) == (2, True)
    commit({}), commit({})
    git("clone", "--depth=1", Path.cwd().as_uri(), clone := tmp_path_factory.mktemp("clone"))
    shallow = cli(*gate, clone)
    assert (shallow.code, "git fetch --unshallow" in shallow.err) == (2, True)
    git("fetch", "--unshallow", cwd=clone)
    assert cli(*gate, clone).code == 0


def test_each_backend_is_gated_against_the_last_commit_at_which_it_ran(cli, builds):
    with Path("benchhouse.toml").open("a") as suite:
        suite.write(f'matrix.shape = ["m=1,n=2"]\n[backends.other]\nrun = "{prints()}"\n')
    commit({"level": "10"})
    cli("run", "--repeats", "3")
    commit({"level": "20"})
    cli("run", "--repeats", "3", "--backend", "other")
    commit({"level": "20"})
    done = cli("run", "--repeats", "3", "--fail-on-regression", "10", "--format", "json")
    assert done.code == 1
    assert {row["benchmark"]: row["verdict"] for row in done.rows}["kernel"] == "slower"
    with Path("benchhouse.toml").open("a") as suite:
        suite.write(f'[backends.new]\nrun = "{prints()}"\n')
    commit({"level": "20"})
    unjudged = cli("run", "--repeats", "2", "--fail-on-regression", "10")
    assert (unjudged.code, "no baseline yet for new" in unjudged.err) == (2, True)


def test_a_base_that_does_not_build_leaves_the_gate_undecided(cli, builds):
    commit({"level": "broken"})
    commit({"level": "10"})
    assert cli("run", "--against", "HEAD~1", "--repeats", "1", "--fail-on-regression", "5").code == 2


def test_a_param_called_side_is_not_taken_for_a_side(cli):
    write_suite(f'[backends.trsm]\nrun = "{prints()}"\nmatrix.side = ["L", "R"]')
    commit({})
    rows = cli("run", "--against", "main", "--repeats", "1", "--format", "json").rows
    assert sorted((row["params"]["side"], row["runs_a"], row["runs_b"]) for row in rows) == [("L", 1, 1), ("R", 1, 1)]


@pytest.mark.parametrize("economy", ["--depth=1", "--filter=blob:none"])
def test_a_ref_builds_in_the_shallow_and_partial_clones_that_ci_makes(cli, sql, builds, tmp_path_factory, economy):
    commit({"level": "10"})
    git("tag", "old")
    commit({"level": "20"})
    git("config", "uploadpack.allowFilter", "true")
    clone = tmp_path_factory.mktemp("clone")
    git("clone", economy, "--no-tags", Path.cwd().as_uri(), clone)
    git("fetch", economy, "origin", "old", cwd=clone)
    assert cli("run", clone, "--ref", "FETCH_HEAD").code == 0
    assert sql("SELECT round(value, 3) AS value FROM results WHERE benchmark = 'kernel'") == [{"value": 0.01}]


def test_someone_elses_main_is_no_baseline(cli, sql, builds, monkeypatch):
    commit({"level": "10"})
    git("switch", "--detach")
    git("update-ref", "refs/remotes/fork/main", commit({"level": "20"}))
    cli("run", "--ref", "fork/main")
    monkeypatch.setenv("GITHUB_HEAD_REF", "main")
    cli("run")
    assert sql("SELECT DISTINCT branch, is_baseline FROM history ORDER BY branch") == [
        {"branch": "detached", "is_baseline": False},
        {"branch": "pull-request/main", "is_baseline": False},
    ]


def test_a_folder_that_changes_under_the_flow_is_not_filed_as_the_commit(cli):
    write_suite(f"""
        [backends.edited]
        build = "echo 2 > code"
        run = "{prints()}"
        [backends.moved]
        run = "git checkout -qf HEAD~1; {prints()}"
    """)
    commit({"code": "0"})
    commit({"code": "1"})
    done = cli("run", "--format", "json")
    edited, moved = done.rows
    assert "uncommitted changes in code since the flow began" in done.err
    assert (edited["status"], edited["dirty"]) == ("ok", True)
    assert (moved["status"], "the folder left commit" in moved["error"]) == ("failed", True)


def test_bisect_is_not_misled_by_runs_from_when_the_machine_was_faster(cli, builds, monkeypatch):
    shas = [commit({"level": level}) for level in ("10", "10", "10", "11")]
    cli("run", "--ref", shas[0], "--repeats", "3")
    monkeypatch.setenv("DRAG", "1.3")
    done = cli("bisect", shas[0], shas[3], "--benchmark", "kernel", "--max-repeats", "4", "--format", "json")
    assert done.rows[0]["commit_sha"] == shas[3]


def test_bisect_builds_again_where_another_backend_wrote_over_the_binary(cli, sql):
    backend = '[backends.{0}]\nbuild = "echo {1} > built"\nrun = "{2}"\n'
    write_suite("".join(backend.format(name, level, prints("$(cat built)")) for name, level in (("a", 1), ("b", 7))))
    cli("bisect", commit({}), commit({}), "--benchmark", "b", "--max-repeats", "4")
    assert sql("SELECT DISTINCT backend, value FROM results ORDER BY ALL") == [
        {"backend": "a", "value": 0.001},
        {"backend": "b", "value": 0.007},
    ]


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
    assert len(sql("SELECT DISTINCT commit_sha FROM runs")) <= 8


def test_bisect_names_the_op_and_owns_up_to_an_untestable_neighbour(cli, builds):
    with Path("benchhouse.toml").open("a") as suite:
        suite.write('[backends.ops]\nrun = "sh profile.sh"\n')
    line = 'echo "ggml-hex: HTP0 profile-op {}|a|8:1 -> 8:1|f32 -> f32|4:32|----|usec {} cycles 9 start 1 mhz 1.0"\n'
    Path("profile.sh").write_text(line.format("ADD", 50) + line.format("ROPE", "$(cat level)"))
    shas = [commit({"level": level}) for level in ("10", "10", "broken", "20", "20")]
    done = cli("bisect", shas[0], shas[4], "--benchmark", "kernel", "--format", "json")

    (row,) = done.rows
    assert (row["commit_sha"], row["previous_commit_sha"], row["untested_shas"]) == (None, shas[1], shas[2:4])
    assert (done.code, row["op"]) == (2, "ROPE")


def test_bisect_says_when_there_is_nothing_to_find(cli, builds):
    # The name looks like two terms of a selector.
    Path("bench.py").write_text('print("benchmark\\tvalue\\tunit\\nkernel/m=1,n=2\\t1\\tms")')
    good, bad = commit({"level": "10"}), commit({"level": "10"})
    same = cli("bisect", good, bad, "--benchmark", "kernel/m=1,n=2", "--max-repeats", "3")
    assert (same.code, "GOOD and BAD do not differ" in same.out) == (2, True)
    unknown = cli("bisect", good, bad, "--benchmark", "kernal")
    assert (unknown.code, "It reports kernel" in unknown.err) == (2, True)
    assert "does not come before" in cli("bisect", bad, good, "--benchmark", "kernel").err
