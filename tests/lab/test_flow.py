"""`benchhouse run`, against a real Prefect server."""

import os
import platform
import re
import shlex
import socket
from pathlib import Path

import pytest

from tests.lab.support import PYTHON, commit, git, is_gone, pid_in, prints, wait_for, write_suite

pytestmark = pytest.mark.usefixtures("api")

WRITES_LIKE_CRITERION = """
import json, pathlib, sys
title, ns, unit = sys.argv[1], int(sys.argv[2]), sys.argv[3]
print(f"{title:<24}time:   [{ns} {unit} {ns} {unit} {ns} {unit}]")
files = {"benchmark": {"title": title}, "estimates": {"mean": {"point_estimate": ns}}}
(folder := pathlib.Path("criterion", title, "new")).mkdir(parents=True, exist_ok=True)
for name, content in (files | {"sample": {"iters": [1, 1], "times": [ns, ns]}}).items():
    (folder / f"{name}.json").write_text(json.dumps(content))
"""


@pytest.mark.smoke
def test_a_matrix_and_its_needs_run_as_a_graph_of_named_tasks(cli, sql, api):
    write_suite(f"""
        [backends.late]
        needs = ["early"]
        run = "test -f built && {{ {prints(7)}; }}"
        [backends.early]
        build = "echo compiling; echo x >> built"
        run = "{prints("{threads}")}"
        matrix = {{ threads = [1, 4] }}
    """)
    done = cli("run", "--label", "first", "--tag", "why=test", "--format", "json")

    assert done.code == 0
    assert "compiling" in done.err
    assert Path("built").read_text() == "x\n"
    assert sql("SELECT backend, params, value FROM results ORDER BY started_at") == [
        {"backend": "early", "params": {"threads": "1"}, "value": 0.001},
        {"backend": "early", "params": {"threads": "4"}, "value": 0.004},
        {"backend": "late", "params": {}, "value": 0.007},
    ]
    assert {(run["label"], run["trigger"], run["tags"]["why"]) for run in done.rows} == {("first", "cli", "test")}
    (flow_run,) = {run["flow_run_id"] for run in done.rows}
    assert api.ended(flow_run)["type"] == "COMPLETED"
    tasks = api.tasks(flow_run)
    names = {task["id"]: name for name, task in tasks.items()}
    after = {
        name: {names[edge["id"]] for edges in task["task_inputs"].values() for edge in edges}
        for name, task in tasks.items()
    }
    assert after["lease early threads=4"] == after["lease early threads=1"] == {"build early threads=1"}
    assert after["build late"] == {"land early threads=1", "land early threads=4"}
    steps = [f"{step} late" for step in ("build", "lease", "run", "collect", "parse", "land")]
    assert [after[step] for step in steps[1:]] == [{step} for step in steps[:-1]]
    assert after["report"] == {"land early threads=1", "land early threads=4", "land late"}
    assert "7.000 ms" in api.artifacts(flow_run)["kernels-results"]
    wait_for(lambda: any("compiling" in log["message"].split("\n") for log in api.of_flow_run("logs", flow_run)))
    assert cli("log", "backend=late").out == "benchmark,value,unit\nb,7,ms\n"


def test_failures_land_with_their_logs_and_the_rest_goes_on(cli, sql, api):
    write_suite(f"""
        [backends.broken]
        build = ["echo no such header >&2; exit 3", "touch second-step"]
        run = "touch ran"
        [backends.dependent]
        needs = ["broken"]
        run = "touch ran"
        [backends.hanging]
        run = "trap '' TERM; sleep 600 & echo $! > child; setsid sleep 600 & echo $! > stray; printf stuck; wait"
        timeout = "1s"
        [backends.crashing]
        run = "{prints(2)}; kill -SEGV $$"
        [backends.silent]
        run = "echo all done"
        [backends.fine]
        run = "sleep 600 & echo $! > leftover; {prints()}"
    """)
    done = cli("run", "--format", "json")

    assert done.code == 1
    assert "Traceback" not in done.err
    assert {run["backend"]: (run["status"], run["exit_code"]) for run in done.rows} == {
        "broken": ("failed", 3),
        "hanging": ("timeout", None),
        "crashing": ("failed", 139),
        "silent": ("failed", 0),
        "fine": ("ok", 0),
    }
    assert not Path("ran").exists() and not Path("second-step").exists()
    wait_for(lambda: all(is_gone(pid_in(name)) for name in ("child", "stray", "leftover")))
    assert cli("log", "backend=broken").out == "no such header\n"
    assert cli("log", "backend=hanging").out == "stuck"
    assert sql("SELECT backend FROM history") == [{"backend": "fine"}]
    flow_run = done.rows[0]["flow_run_id"]
    assert api.ended(flow_run)["type"] == "FAILED"
    states = {name: task["state_name"] for name, task in api.tasks(flow_run).items()}
    assert (states["build broken"], states["skip dependent"], states["run hanging"]) == ("Failed", "Skipped", "Failed")
    assert [edge["id"] for edge in api.tasks(flow_run)["collect hanging"]["task_inputs"]["measurement"]] == [
        api.tasks(flow_run)["run hanging"]["id"]
    ]
    wait_for(lambda: any("skipped, since" in log["message"] for log in api.of_flow_run("logs", flow_run)))
    assert not any("Run(run_id=" in log["message"] for log in api.of_flow_run("logs", flow_run))
    failed_commands = {run["backend"]: run["failed_command"] for run in done.rows if run["failed_command"]}
    assert failed_commands == {"broken": "build", "hanging": "run", "crashing": "run"}
    assert "skipped, since it needs broken" in api.artifacts(flow_run)["kernels-results"]


def test_only_files_that_this_run_wrote_are_collected(cli, sql):
    Path("out").mkdir()
    for name in ("old", "again"):
        Path(f"out/{name}.csv").write_text(f"benchmark,value,unit\n{name},1,ms\n")
    write_suite(f"""
        [backends.stale]
        run = "{prints()}"
        collect = ["out/*.csv"]
        [backends.fresh]
        build = "({prints(1, "from-build")}) > out/build.csv"
        run = "({prints(1, "again")}) > out/again.csv"
        collect = ["out", "never/*.json"]
    """)
    done = cli("run")

    assert done.code == 1
    assert "the run wrote nothing that matches out/*.csv" in done.err
    assert sql("SELECT backend, benchmark FROM results") == [{"backend": "fresh", "benchmark": "again"}]
    assert {"message": "the run wrote nothing that matches never/*.json"} in sql("SELECT message FROM diagnostics")


def test_a_file_that_was_only_appended_to_is_refused(cli, sql):
    Path("r.csv").write_text("benchmark,value,unit\nb,1,ms\n")
    write_suite('[backends.one]\nrun = "echo b,9,ms >> r.csv"\ncollect = ["r.csv"]')
    done = cli("run")
    assert (done.code, "still holds an earlier run's results" in done.err) == (1, True)
    assert sql("FROM results") == []


def test_what_the_files_lack_or_misname_is_taken_from_the_console(cli, sql):
    Path("bench.py").write_text(WRITES_LIKE_CRITERION)
    crates = " && ".join(f"{PYTHON} bench.py {case}" for case in ("parse 39 ns", "parse 330 ns", "fib 500 cycles"))
    write_suite(f'[backends.rust]\nrun = "{crates}"\ncollect = ["criterion"]')
    for command in ("run", "reparse"):
        assert cli(command).code == 0
        rows = sql("SELECT benchmark, occurrence, value, unit, n FROM results ORDER BY ALL")
        assert [tuple(row.values()) for row in rows] == [
            ("fib", 1, 500, "cycles", None),
            ("parse", 1, 39e-9, "s", None),
            ("parse", 2, 330e-9, "s", 2),
        ]


def test_an_unreadable_file_fails_the_run_and_the_others_are_kept(cli, sql):
    write_suite(f"""
        [backends.one]
        cwd = "work"
        build = "mkdir work"
        run = "({prints()}) > a.txt; echo chatter > b.txt"
        collect = ["*.txt"]
    """)
    assert cli("run").code == 1
    (row,) = sql("FROM results")
    assert row["status"] == "failed"
    assert row["error"].startswith("work/b.txt: no benchmark results found")


def test_a_run_records_where_and_what_it_measured(cli):
    write_suite(f"""
        [backends.one]
        run = '''{PYTHON} -c pass; {prints()}'''
    """)
    commit({"code": "1"})
    sha = commit({"code": "2"})
    (clean,) = cli("run", "--format", "json").rows
    Path("code").write_text("3")
    (edited,) = cli("run", "--format", "json").rows

    assert (clean["commit_sha"], clean["commit_depth"], clean["branch"], clean["dirty"]) == (sha, 2, "main", False)
    assert edited["dirty"]
    assert clean["host"] == clean["tags"]["hostname"] == socket.gethostname()
    assert clean["tags"]["os"] == f"{platform.system()} {platform.release()}"
    assert f"Python {platform.python_version()}" in clean["tags"].values()
    assert {"arch", "cores", "load_before", "load_after"} <= clean["tags"].keys()


def test_the_host_comes_from_the_flag_the_variable_the_key_or_the_ci_provider(cli, monkeypatch):
    write_suite(f"""
        [backends.keyed]
        run = "{prints()}"
        host = "from-key"
        [backends.plain]
        run = "{prints()}"
    """)

    def hosts(*flags):
        return [run["host"] for run in cli("run", "--format", "json", *flags).rows]

    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    keyed, plain = hosts()
    assert keyed == "from-key"
    assert plain.startswith(f"github-{platform.system().lower()}-")
    monkeypatch.setenv("BENCHHOUSE_HOST", "from-variable")
    assert hosts("--backend", "keyed") == ["from-variable"]
    assert hosts("--backend", "keyed", "--host", "from-flag") == ["from-flag"]


def test_values_stay_text_and_the_servers_password_stays_out_of_commands(cli, sql, api, monkeypatch):
    monkeypatch.setenv("PREFIX", "/opt/x")
    monkeypatch.delenv("SEARCH", raising=False)
    write_suite(f"""
        [backends.one]
        run = '''printf '%s|' {{mode}} "${{mode}}" {{other}} > seen; env > environment; {prints()}'''
        matrix = {{ mode = ["a b; touch injected"] }}
        env = {{ LEVEL = 3, DIR = "${{PREFIX}}/lib", FALLBACK = "${{UNSET_HERE:-none}}" }}
        prepend = {{ SEARCH = "first", PATH = "/opt/tools" }}
    """)
    assert cli("run").code == 0

    assert Path("seen").read_text() == "a b; touch injected||{other}|"
    assert not Path("injected").exists()
    environment = Path("environment").read_text()
    expected = {"LEVEL=3", "DIR=/opt/x/lib", "FALLBACK=none", "SEARCH=first", f"PATH=/opt/tools:{os.environ['PATH']}"}
    assert expected <= set(environment.split("\n"))
    assert api.login not in environment


def test_stderr_never_lands_inside_a_line_of_stdout(cli, sql):
    write_suite("""
        [backends.one]
        run = '''printf 'a   time:   [1.0 ms 1'; sleep 0.1; echo 9 >&2; sleep 0.1; echo '2.0 ms 13.0 ms]' '''
    """)
    assert cli("run").code == 0
    assert sql("SELECT value FROM results") == [{"value": 0.012}]


def test_a_flood_of_output_is_kept_whole_but_not_shown_whole(cli):
    write_suite("""
        [backends.one]
        run = '''seq 1000000; printf '\\033]0;title\\007\\na   time:   [1.0 ms 2.0 ms 3.0 ms]\\n' '''
    """)
    done = cli("run")
    assert "bytes not shown" in done.err
    assert "\x1b" not in done.err
    assert cli("log", "latest").out.count("\n") == 1_000_002


def test_wall_time_warms_up_and_keeps_samples_and_peak_memory(cli, sql):
    write_suite(f"""
        [backends.timed]
        run = '''echo >> calls; {PYTHON} -c "import time; held = b'x' * 80_000_000; time.sleep(0.05)" '''
        format = "wall-time"
        warmup = 2
        samples = 3
        [backends.failing]
        run = "exit 7"
        format = "wall-time"
    """)
    assert cli("run").code == 1

    assert len(Path("calls").read_text()) == 5
    metrics = {row["metric"]: row for row in sql("FROM results WHERE benchmark = 'timed'")}
    assert metrics["time"]["is_primary"] and metrics["time"]["n"] == 3
    assert min(metrics["time"]["samples"]) > 0.05
    assert 80e6 < metrics["peak_memory"]["value"] < 130e6
    assert sql("SELECT exit_code FROM runs WHERE backend = 'failing'") == [{"exit_code": 7}]


def test_clean_removes_build_products_but_nothing_outside_the_folder(cli, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "precious").touch()
    Path("link").symlink_to(outside)
    Path("build/old").mkdir(parents=True)
    write_suite(f"""
        [backends.inside]
        clean = ["build"]
        build = "mkdir build"
        run = "{prints()}"
        [backends.escaping]
        clean = ["link/precious"]
        run = "{prints()}"
    """)
    done = cli("run", "--format", "json")
    assert [run["status"] for run in done.rows] == ["ok", "failed"]
    assert not Path("build/old").exists()
    assert (outside / "precious").exists()


def test_output_that_could_not_land_is_kept_and_lands_later(cli, sql, home):
    blocker = home / "warehouse" / "tbl=results"
    write_suite(f"""
        [backends.one]
        run = "touch {blocker}; {prints("{n}")}"
        matrix = {{ n = [5] }}
    """)
    sha = commit({})
    done = cli("run")
    assert done.code == 1
    assert sql("FROM runs") == []

    blocker.unlink()
    command = shlex.split(re.search(r"To land it: benchhouse (.*)", done.err)[1])
    assert cli(*command).code == 0
    assert sql("SELECT backend, commit_sha, params, value FROM results") == [
        {"backend": "one", "commit_sha": sha, "params": {"n": "5"}, "value": 0.005}
    ]
    assert list((home / "pending").iterdir()) == []
    assert git("status", "--porcelain") == ""


def test_two_implementations_get_a_speedup_artifact(cli, api):
    write_suite(f"""
        [aliases]
        gemm = ["mm"]
        [backends.rust]
        run = "{prints(1, "gemm/8")}"
        [backends.torch-cpu]
        implementation = "pytorch"
        run = "{prints(4, "mm/8")}"
    """)
    flow_run = cli("run", "--format", "json").rows[0]["flow_run_id"]
    assert "Rust 4.0x" in api.artifacts(flow_run)["kernels-speedup"]
    assert cli("sql", "SELECT speedup FROM rust_vs_pytorch", "--format", "json").rows == [{"speedup": 4.0}]


def test_a_server_that_is_not_there_is_named(start, monkeypatch):
    write_suite(f'[backends.one]\nrun = "{prints()}"')
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    monkeypatch.setenv("PREFECT_API_URL", f"http://127.0.0.1:{port}/api")
    command = start("run")
    assert command.exit_code() == 1
    assert f"cannot use the Prefect server at http://127.0.0.1:{port}/api" in command.output
    assert "Traceback" not in command.output


def test_a_backend_names_the_encoding_of_its_output(cli, sql):
    Path("printed").write_bytes("benchmark,value,unit\n排序,7,ms\n".encode("gbk"))
    write_suite('[backends.named]\nrun = "cat printed"\nencoding = "GBK"\n[backends.unnamed]\nrun = "cat printed"')
    done = cli("run")
    assert (done.code, "`encoding` key" in done.err) == (1, True)
    assert sql("SELECT backend, benchmark FROM results") == [{"backend": "named", "benchmark": "排序"}]
