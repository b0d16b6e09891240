"""`run_only`: which commands a job runs, and how benchmark names reach them."""

import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flows.suite.config import Backend
from flows.suite.jobs import LONGEST_REMOTE_COMMAND, Job
from flows.suite.loading import load_suite
from flows.suite.name_filters import go_regex, regex
from flows.targets.scripts import script
from flows.targets.ssh import printf_coded
from tests.lab.support import PYTHON, commit, prints, write_suite
from warehouse.errors import InputError

ECHO = f"{PYTHON} -c 'import json, sys; print(json.dumps(sys.argv[1:]))'"
ODD_NAMES = (
    *("a b", "it's", 'say "hi"', "k[1]", "f(x)", "{device}", "{n}", "{names}", "{regex}", "größe/µ", "a.b", "a|b"),
    *("$HOME", "$(touch made)", "`touch made`", "; touch made", "back\\slash", "x*", "c++", "^a$", "two\nlines"),
)


def job_with(run_only, *names, **keys):
    return Job("b", Backend(run="whole", run_only=run_only, **keys), {"n": "{names}"}, names)


def arguments_of(job):
    [command] = job.run_scripts("0")
    return json.loads(subprocess.run(["sh", "-c", command], capture_output=True, check=True).stdout)


def test_run_only_serves_when_there_are_names_and_otherwise_run_does():
    job = job_with(["setup", "some {names} on {device}"], "a", "b", "a")
    assert job.run_scripts("3") == ["setup", "some a b on 3"]
    assert job.title == replace(job, only=()).title
    assert replace(job, only=()).run_scripts("3") == ["whole"]
    assert replace(job, backend=Backend(run="whole {names}")).run_scripts("3") == ["whole {names}"]


def test_the_device_counts_as_told_only_if_the_commands_that_run_have_it():
    job = job_with("some {names} on {device}", "a")
    assert (job.takes_device, replace(job, only=()).takes_device) == (True, False)
    assert not job_with("some {names}", "{device}").takes_device


@pytest.mark.parametrize(
    "command", [ECHO + " {n} {names}", f'printf %s "$({ECHO} {{n}} {{names}})"', f"# it's\n{ECHO} {{n}} {{names}}"]
)
def test_names_reach_the_program_as_they_are(command):
    assert arguments_of(job_with(command, *ODD_NAMES)) == ["{names}", *ODD_NAMES]
    assert not Path("made").exists()


@pytest.mark.parametrize("name", ODD_NAMES)
def test_the_regex_matches_its_name_and_no_other(name):
    [pattern] = arguments_of(job_with(ECHO + " {regex}", name, "other"))
    candidates = [*ODD_NAMES, f"{name}1", f"1{name}", "a", "b", "k1", "fx", "aXb", "x", "c", "other"]
    assert [text for text in candidates if re.search(pattern, text)] == [name, "other"]


@given(st.lists(st.text("ab.\\^$|?*+()[]{}-/ é", min_size=1, max_size=3), min_size=2, max_size=12, unique=True))
def test_posix_reads_the_regex_as_python_does(names):
    wanted = names[::2]
    found = subprocess.run(["grep", "-E", regex(wanted)], input="\n".join(names), capture_output=True, text=True)
    assert found.stdout.splitlines() == wanted == [name for name in names if re.search(regex(wanted), name)]


def test_a_name_that_landed_composed_matches_both_spellings():
    assert all(re.search(regex(["caf\u00e9"]), spelling) for spelling in ("caf\u00e9", "cafe\u0301"))


@pytest.mark.parametrize("flag", ["-bench {regex}", "-bench={regex}", "-test.bench {regex}", "{go_regex}"])
def test_go_gets_a_pattern_for_each_level(flag):
    pattern = "^BenchmarkA(-4)?$|^BenchmarkSum$/^n=8(-4)?$"
    assert arguments_of(job_with(f"{ECHO} {flag}", "BenchmarkSum/n=8-4", "BenchmarkA-4"))[-1].endswith(pattern)
    assert go_regex(["BenchmarkA/n-1"]) == "^BenchmarkA$/^n-1$"
    assert arguments_of(job_with(ECHO + " --bench {regex}", "a/b")) == ["--bench", "^(a/b)$"]


def test_names_that_fit_on_no_command_line_bring_the_whole_run():
    names = [f"benchmark/{number}" for number in range(10_000)]
    assert job_with("some {regex}", *names).run_scripts("0") == ["whole"]
    assert job_with("some {names}", "a\0b").run_scripts("0") == ["whole"]
    assert arguments_of(job_with(ECHO + " {names}", *names[:2000])) == names[:2000]
    assert job_with("some {names}", *names[:2000], target="ssh://board").run_scripts("0") == ["whole"]


def test_the_longest_remote_command_fits_in_one_argument_when_quoted_for_ssh():
    sent = printf_coded(script("supervise.sh", folder="suite", command="'" * LONGEST_REMOTE_COMMAND))
    assert len(sent) < 120_000


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('run_only = "bench"', "needs {regex} or {names}"),
        ('run_only = "bench ${names}"', "needs {regex} or {names}"),
        ("run_only = []", "needs {regex} or {names}"),
        ('run_only = "bench {names}"\nformat = "wall-time"', "only one benchmark"),
        ('run_only = "bench {names}"\nmatrix = { names = [1] }', "another name"),
        ('run_only = "CUDA_VISIBLE_DEVICES={device} bench {names}"', "benchhouse sets that variable"),
        *(
            (f"run_only = {json.dumps(command)}", "put no quotes around it")
            for command in (
                "bench '{regex}'",
                'bench "--filter={regex}"',
                "sh -c 'bench {names}'",
                'echo "$(bench "{names}")"',
                "echo `bench {names}`",
                "bench \\{names}",
                "bench # {names}",
                "bench <<END\n{names}\nEND",
            )
        ),
    ],
)
def test_a_run_only_that_cannot_work_is_refused(keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_suite(write_suite(f'[backends.b]\nrun = "bench"\n{keys}'))


def test_a_secret_in_run_only_is_masked(api, cli):
    write_suite(f"""
        [backends.b]
        run = "{prints()}; echo s3cr3t-value"
        run_only = "API_TOKEN=s3cr3t-value bench {{names}}"
    """)
    assert cli("run").code == 0
    log = cli("log", "latest").out
    assert "***" in log and "s3cr3t-value" not in log


def test_run_only_may_not_lead_out_of_a_private_checkout(api, cli):
    write_suite(f'[backends.b]\nrun = "{prints()}"\nrun_only = "sh {Path.cwd()}/bench.sh {{names}}"')
    commit({"bench.sh": prints()})
    outcome = cli("run", "--ref", "HEAD")
    assert outcome.code == 1 and "is in your own folder" in outcome.err
