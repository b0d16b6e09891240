"""`backfill`, the key `overlay`, and what one checkout may take from another."""

import shutil
from pathlib import Path

import pytest

from flows.bisecting.history import coarse_to_fine
from tests.lab.support import PYTHON, commit, git, prints, write_suite


@pytest.mark.parametrize(("count", "order"), [(1, "0"), (2, "10"), (9, "804627531")])
def test_the_ends_come_first_and_then_the_middles(count, order):
    assert "".join(coarse_to_fine("012345678"[:count])) == order


def test_it_passes_over_what_fails_and_goes_on_where_it_stopped(api, cli, sql):
    write_suite(f'[backends.x]\nbuild = "grep -v broken level"\nrun = "{prints("$(cat level)")}"')
    shas = [commit({"level": level}) for level in ("1", "2", "3", "broken", "5", "6")]

    def backfill(*flags):
        done = cli("backfill", f"{shas[0]}..main", "--format", "json", *flags)
        return done.code, [(shas.index(row["commit_sha"]), row["status"]) for row in done.rows]

    assert backfill("--every", "2", "--max", "2") == (0, [(5, "ok"), (1, "ok")])
    assert backfill() == (0, [(3, "failed"), (4, "ok"), (2, "ok")])
    assert (backfill(), backfill("--retry-failed")) == ((0, []), (0, [(3, "failed")]))
    history = sql("SELECT commit_sha, value FROM history ORDER BY position")
    assert [(shas.index(row["commit_sha"]), row["value"]) for row in history] == [
        (n, (n + 1) / 1000) for n in (1, 2, 4, 5)
    ]
    assert len(cli("runs", "latest", "--format", "json").rows) == 1
    for text in ("main", "main...main~1", "main..main~1", "nowhere..main"):
        assert cli("backfill", text).code == 2


def test_an_overlay_brings_todays_benchmarks_and_a_failure_names_the_missing_file(api, cli, sql):
    Path("benches").mkdir()
    backend = f'[backends.x]\nrun = "{PYTHON} -B -m benches.main"'
    write_suite(backend)
    main = "import os, _version\nprint('benchmark,value,unit\\n{},%s,s' % len(os.listdir('benches')))"
    old = commit({".gitignore": "_version.py\n*.o", "benches/main.py": main.format("old"), "benches/gone": ""})
    git("rm", "benches/gone")
    commit({"benches/main.py": main.format("new")})
    Path("_version.py").touch(), Path("benches/built.o").touch()
    failed = cli("run", "--ref", old)
    assert (failed.code, 'add overlay = ["_version.py"]' in failed.err) == (1, True)
    state = api.get(f"/flow_runs/{sql('FROM runs')[0]['flow_run_id']}")
    assert "No module named '_version'" in state["state"]["message"] and state["name"] == f"kernels {old[:7]}"

    for overlay in ('["_version.py", "benches"]', '["_version.py", "benches"]', '["_version.py"]'):
        write_suite(f"overlay = {overlay}\n{backend}")
        assert cli("run", "--ref", old).code == 0
    results = sql("SELECT benchmark, value FROM results ORDER BY started_at")
    assert [tuple(row.values()) for row in results] == [("new", 1), ("new", 1), ("old", 2)]
    assert len(sql("SELECT DISTINCT tags['overlay'] FROM runs WHERE status = 'ok'")) == 2
    for overlay, complaint in (("nothing", "nothing matches"), ("../x", "within the suite's folder")):
        write_suite(f'overlay = ["{overlay}"]\n{backend}')
        assert complaint in cli("run").err


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
def test_cargo_compiles_a_dependency_once_and_no_commit_gets_anothers_binary(api, cli, sql, tmp_path_factory):
    package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
    (dependency := tmp_path_factory.mktemp("dependency")).joinpath("src").mkdir()
    commit({"Cargo.toml": package.format("one"), "src/lib.rs": "pub fn one() -> u32 { 1 }"}, cwd=dependency)
    Path("src").mkdir()
    cargo_home = f'env = {{ CARGO_HOME = "{tmp_path_factory.mktemp("cargo")}" }}'
    write_suite(f'[backends.x]\nbuild = "cargo build --release"\nrun = "target/release/app"\n{cargo_home}')
    needs = f'[dependencies]\none = {{ git = "file://{dependency}" }}'
    main = 'fn main() {{ println!("benchmark,value,unit\\nb,{{}},s", one::one() + {}); }}'
    start = commit({"Cargo.toml": package.format("app") + needs, "src/main.rs": main.format(0)})
    shas = [commit({"src/main.rs": main.format(number)}) for number in (1, 2)]
    # This commit's program has another name, so there is none for it to run.
    commit({"Cargo.toml": package.format("renamed") + needs})
    shas.append(commit({"Cargo.toml": package.format("app") + needs, "src/main.rs": main.format(3)}))

    assert cli("backfill", f"{start}..").code == 0
    assert sql("SELECT commit_sha, value FROM results ORDER BY value") == [
        {"commit_sha": sha, "value": value} for sha, value in zip(shas, (2, 3, 4), strict=True)
    ]
    logs = "".join(cli("log", run["run_id"]).out for run in sql("FROM runs"))
    assert (logs.count("Compiling one"), logs.count("Compiling app")) == (1, 3)
