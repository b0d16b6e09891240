"""`investigate`, `findings` and `accept`, as flows in real git repositories."""

import json
import shlex
from pathlib import Path

import pytest

from tests.lab.support import PYTHON, commit, git, wait_for, write_suite

# Made-up times: the level in levels.json, give or take half a percent, times the machine's factor in a file outside.
BENCH = """
import json, random, sys
levels, machine = json.load(open("levels.json")), json.load(open(sys.argv[1]))
print("benchmark,value,unit")
for name in sys.argv[2:] or levels:
    print(f"{name},{levels[name] * machine.get(name, 1) * random.uniform(0.995, 1.005)},ms")
"""


class Project:
    def __init__(self, cli, machine, keys, backend_keys):
        self.cli, self.machine, self.levels = cli, machine, {"dot": 1, "sum": 2, "max": 3}
        self.slow_machine()
        run = f"{PYTHON} -S bench.py {shlex.quote(str(machine))}"
        write_suite(f'{keys}\n[backends.main]\nrun = "{run}"\nrun_only = "{run} {{names}}"\n{backend_keys}')
        Path("bench.py").write_text(BENCH)
        self.commit()

    def commit(self, subject="change", **factors):
        self.levels |= {name: self.levels[name] * factor for name, factor in factors.items()}
        return commit({"levels.json": json.dumps(self.levels)}, subject)

    def slow_machine(self, **factors):
        self.machine.write_text(json.dumps(factors))

    def night(self):
        assert self.cli("run").code == 0

    def investigate(self, *flags):
        done = self.cli("investigate", "--format", "json", *flags)
        return done.code, {(row["benchmark"], row["status"], row["commit_sha"]) for row in done.rows}


@pytest.fixture
def project(api, cli, tmp_path_factory):
    return lambda keys="", backend_keys="": Project(
        cli, tmp_path_factory.mktemp("machine") / "factors.json", keys, backend_keys
    )


def test_each_guilty_commit_is_one_finding_a_spike_is_dismissed_and_nothing_is_done_twice(project, cli, sql, webhook):
    lab = project(f'webhook = "{webhook.address}/api/webhooks/1"')
    lab.night()
    lab.commit()
    both, second = lab.commit("Check <b>bounds</b>", dot=1.5, sum=1.3), lab.commit(dot=1.2)
    lab.commit()
    lab.slow_machine(max=2)
    lab.night()
    lab.slow_machine()

    confirmed = {("dot", "confirmed", both), ("sum", "confirmed", both), ("dot", "confirmed", second)}
    assert lab.investigate() == (1, confirmed | {("max", "dismissed", None)})
    at_both = sql("FROM findings WHERE commit_sha = $1 ORDER BY benchmark", both)
    assert len({row["finding_id"] for row in at_both}) == 1
    assert [row["delta_pct"] for row in at_both] == [pytest.approx(50, abs=2), pytest.approx(30, abs=2)]
    report = cli("findings").out
    assert f'{both[:7]} "Check <b>bounds</b>" by Test' in report and "max" not in report
    assert f"benchhouse run --ref {both[:12]} --against" in report
    assert [alert["commit_sha"] for alert in webhook.taken] == [both, second]

    runs = len(sql("FROM runs"))
    assert (lab.investigate(), len(sql("FROM runs")), len(webhook.taken)) == ((1, confirmed), runs, 2)
    assert cli("accept", second[:8]).code == 0
    assert cli("accept", at_both[0]["finding_id"], "--benchmark", "sum").code == 0
    assert lab.investigate() == (1, {("dot", "confirmed", both)})
    assert cli("accept", second, "--undo").code == 0
    assert len(cli("findings", "--format", "json").rows) == 2


def test_benchmarks_that_broke_together_each_get_their_own_cause(project, sql):
    stacks = "import json, sys; n = sys.argv[1]; print('p;rest 1000'); print(f'p;{n}_kernel', round(5000 * levels[n]))"
    Path("stacks.py").write_text(stacks.replace("levels", "json.load(open('levels.json'))"))
    lab = project(backend_keys=f'profile = {{ run = "{PYTHON} -S stacks.py {{names}}" }}')
    lab.night()
    lab.commit(dot=2, sum=1.5), lab.night()
    assert lab.investigate()[0] == 1
    assert sql("SELECT benchmark, cause FROM findings ORDER BY ALL") == [
        {"benchmark": "dot", "cause": "dot_kernel"},
        {"benchmark": "sum", "cause": "sum_kernel"},
    ]


def test_a_changed_machine_is_blamed_on_no_commit_and_told_once(project, sql, tool, webhook):
    tool("cc", "echo cc 12")
    lab = project(f'webhook = "{webhook.address}/api/webhooks/1"', 'build = "cc"')
    lab.night()
    tool("cc", "echo cc 13")
    lab.slow_machine(dot=1.4, sum=1.4)
    for _ in range(2):
        lab.commit(), lab.night()
        assert lab.investigate() == (0, {("dot", "environment", None), ("sum", "environment", None)})
    assert sql("SELECT DISTINCT cause FROM findings WHERE status = 'environment'") == [
        {"cause": "cc_version: cc 12 → cc 13"}
    ]
    (alert,) = webhook.taken
    assert (alert["status"], alert["commit_sha"], len(alert["regressions"])) == ("environment", None, 2)


def test_what_the_budget_leaves_is_taken_up_with_the_runs_already_made(project, sql):
    lab = project()
    lab.night()
    guilty = lab.commit(dot=1.5)
    lab.night()
    for pairs in (1, 2):
        assert lab.investigate("--budget", "0.01s") == (0, {("dot", "undecided", None)})
        assert len(sql("FROM runs WHERE trigger = 'investigate'")) == 2 * pairs
    assert lab.investigate() == (1, {("dot", "confirmed", guilty)})
    # Six pairs to confirm it, and six new ones to name the commit.
    assert len(sql("FROM runs WHERE trigger = 'investigate'")) == 24


def test_where_old_code_does_not_build_a_slowdown_must_last(project, sql, tool):
    lab = project(backend_keys='build = "test -e new-style || toolchain"')
    tool("toolchain", "true"), lab.night()
    tool("toolchain", "false"), Path("new-style").touch()
    guilty = lab.commit(dot=1.5)
    lab.slow_machine(sum=2), lab.night(), lab.slow_machine()
    assert lab.investigate() == (0, {("dot", "undecided", None), ("sum", "undecided", None)})
    lab.commit(), lab.night()
    assert lab.investigate() == (0, {("dot", "undecided", None), ("sum", "dismissed", None)})
    lab.commit(), lab.night()
    assert lab.investigate() == (1, {("dot", "confirmed", None)})
    assert sql("SELECT untested_shas FROM findings WHERE status = 'confirmed'") == [{"untested_shas": [guilty]}]
    assert len(sql("FROM runs WHERE status = 'failed'")) == 2


def test_a_revert_closes_its_own_finding_and_not_a_later_one(project, sql):
    lab = project()
    Path("bench.py").write_text(
        BENCH.replace("* machine", "* float(open('extra').read()) ** (name == 'dot') * machine")
    )
    commit({"extra": "1"}), lab.night()
    first = commit({"extra": "1.3"})
    lab.night()
    second = lab.commit(dot=1.3)
    lab.night()
    assert lab.investigate() == (1, {("dot", "confirmed", first), ("dot", "confirmed", second)})
    git("revert", "--no-edit", first), lab.night()
    assert lab.investigate() == (1, {("dot", "fixed", first), ("dot", "confirmed", second)})
    fix = lab.commit(dot=1 / 1.3)
    lab.night()
    assert lab.investigate() == (0, {("dot", "fixed", second)})
    assert sql("SELECT fixed_sha FROM findings WHERE commit_sha = $1", second) == [{"fixed_sha": fix}]


def test_it_gives_way_to_a_run_that_someone_starts(project, start, sql):
    from flows.system.priority import in_the_foreground

    lab = project()
    lab.night(), lab.commit(dot=1.5), lab.night()
    investigation = start("investigate")
    wait_for(lambda: sql("FROM runs WHERE trigger = 'investigate'"))
    with in_the_foreground("measuring by hand"):
        investigation.says("Giving way: the machine is in use for measuring by hand")
        before = len(sql("FROM runs"))
        # It has let go of the checkouts, too.
        assert lab.cli("run", "--ref", "HEAD~1").code == 0
        assert len(sql("FROM runs")) == before + 1
    assert investigation.exit_code() == 1
    assert [row["status"] for row in sql("FROM findings")] == ["confirmed"]


def test_a_branch_that_was_measured_and_merged_does_not_get_its_merge_blamed(project, cli):
    lab = project()
    lab.night()
    git("switch", "--create", "feature")
    feature = commit({"notes": "1"})
    lab.night(), commit({"notes": "2"}), git("switch", "main")
    guilty = lab.commit(dot=1.5)
    lab.commit(), git("merge", "--no-ff", "--no-edit", "feature"), lab.night()
    assert lab.investigate() == (1, {("dot", "confirmed", guilty)})
    assert cli("bisect", feature, "main", "--benchmark", "dot", "--format", "json").rows[0]["commit_sha"] == guilty


def test_runs_that_fail_for_a_night_do_not_dismiss_what_was_confirmed(project, tmp_path_factory):
    calls = tmp_path_factory.mktemp("disk") / "calls"
    lab = project()
    fills_up = f"calls = open({str(calls)!r}, 'a'); calls.write('.'); assert calls.tell() <= 14\n"
    commit({"bench.py": fills_up + BENCH}), lab.night()
    lab.commit()
    guilty = lab.commit(dot=1.5)
    lab.commit(), lab.night()
    assert lab.investigate() == (2, {("dot", "undecided", None)})
    calls.unlink(), calls.symlink_to("/dev/null")
    assert lab.investigate() == (1, {("dot", "confirmed", guilty)})


def test_a_slowdown_that_is_reverted_and_brought_back_stays_known_and_a_forced_push_fixes_it(project):
    lab = project()
    good, fast = git("rev-parse", "HEAD"), dict(lab.levels)
    lab.night()
    guilty = lab.commit(dot=1.5)
    lab.night()
    assert lab.investigate() == (1, {("dot", "confirmed", guilty)})
    git("revert", "--no-edit", guilty)
    again = lab.commit("Once more")
    lab.night()
    assert lab.investigate()[1] >= {("dot", "fixed", guilty), ("dot", "confirmed", again)}
    git("reset", "--hard", good)
    lab.levels = fast
    lab.commit("Another way"), lab.night()
    code, rows = lab.investigate()
    assert (code, ("dot", "fixed", again) in rows) == (0, True)


def test_a_heavier_benchmark_in_the_overlay_is_no_change_of_the_machine(project):
    lab = project('overlay = ["bench.py"]')
    assert lab.cli("run", "--ref", "main").code == 0
    commit({"bench.py": BENCH.replace("* machine", "* 2 * machine")})
    for _ in range(2):
        lab.commit(), lab.night()
        assert lab.investigate() == (0, set())
