"""benchhouse.toml, and `init`, which writes one."""

import codecs
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flows.suite.config import Backend, Suite
from flows.suite.jobs import backends_in_order
from flows.suite.loading import load_suite
from flows.targets.address import parse_target, ssh_parts
from tests.lab.support import EXAMPLES, write_suite
from warehouse.errors import InputError

BACKEND = '[backends.a]\nrun = "true"\n'


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (BACKEND + 'timout = "1m"', 4, "Did you mean 'timeout'?"),
        ('[backends.a]\nRun = "true"', 3, "Did you mean 'run'?"),
        ('[backend.a]\nrun = "true"', 2, "Did you mean 'backends'?"),
        (BACKEND + 'schedule = "0 2 * * *"', 4, "It belongs above the first [table]"),
        (BACKEND + '[backends.b]\nbuild = "make"', 4, "'run' is missing in [backends.b]"),
        (BACKEND + '[backends.b]\nrun = "x"\ntimeout = "soon"', 6, "'soon' is not a duration"),
        (BACKEND + "timeout = 0", 4, "greater than 0"),
        ('schedule = "nightly"\n' + BACKEND, 2, "is not a cron line"),
        ('schedule = "0 2 * * 5L"\n' + BACKEND, 2, "is not a cron line"),
        ('schedule = "0 2 30 2 *"\n' + BACKEND, 2, "is not a cron line"),
        ('timezone = "Berlin"\n' + BACKEND, 2, "is not a time zone"),
        (BACKEND + 'device = "gpu"', 4, "the kinds are android, ascend, cpu, cuda, metal"),
        (BACKEND + 'device = "ascend:--help"', 4, "is not a device id"),
        (BACKEND + 'target = "ssh://-oProxyCommand=x"', 4, "is not a target"),
        (BACKEND + 'clean = ["../src"]', 4, "outside the suite's folder"),
        (BACKEND + 'push = ["/etc"]', 4, "outside the suite's folder"),
        (BACKEND + 'needs = ["b"]', 2, "a needs 'b', but the backends are a"),
        (BACKEND + 'needs = ["a"]', 2, "goes in a circle"),
        (BACKEND + "matrix = { n = [] }", 4, "at least 1 item"),
        (BACKEND + "matrix = { n = [1, 1.0] }", 4, "lists a value twice"),
        (BACKEND + "samples = 3", 2, 'only applies with format = "wall-time"'),
        (BACKEND + 'build = "make DEV={device}"', 2, "build cannot use {device}"),
        (BACKEND + 'env = { CUDA_VISIBLE_DEVICES = "{device}" }', 2, "benchhouse sets that variable"),
        ('[aliases]\nx = ["z"]\ny = ["z"]\n' + BACKEND, 2, "under both x and y"),
        ("[backends.a]\nrun = “true”", 3, "straight quotes"),
    ],
)
def test_a_mistake_is_named_with_its_line_before_anything_starts(cli, home, text, line, words):
    write_suite(text)
    done = cli("run")
    assert done.code == 2
    assert f"benchhouse.toml:{line}: " in done.err
    assert words in done.err
    assert not home.exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--backend", "aa"], "Did you mean 'a'?"),
        (["--device", "3"], "does not say which kind"),
        (["--device", "cuda"], "no chosen backend runs on cuda"),
        (["--against", ""], "cannot be empty"),
        (["--ref", "main"], "not a git repository"),
        (["elsewhere"], "`benchhouse init` writes one"),
    ],
)
def test_a_wrong_argument_is_explained(cli, arguments, words):
    write_suite(BACKEND + '[backends.b]\nrun = "true"')
    done = cli("run", *arguments)
    assert (done.code, words in done.err) == (2, True)


def test_an_unknown_format_is_refused_before_the_benchmark_runs(cli):
    write_suite(BACKEND + 'format = "critrion"')
    done = cli("run")
    assert (done.code, "there is no format 'critrion'" in done.err) == (2, True)


@pytest.mark.parametrize(("bom", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")])
def test_a_file_saved_on_windows_reads_the_same(bom, encoding):
    path = write_suite(BACKEND + 'timeout = "1h 30m"\nwait = 2.5')
    path.write_bytes(bom + path.read_text().replace("\n", "\r\n").encode(encoding))
    backend = load_suite(path).backends["a"]
    assert (backend.run, backend.timeout, backend.wait) == (["true"], 5400, 2.5)


@given(
    key=st.sampled_from([*Backend.model_fields, *Suite.model_fields]),
    value=st.sampled_from(["1", "-1", "nan", "true", '""', '"x"', "[]", "[1]", "[[]]", "{a = [{}]}", "1979-05-27"]),
    on_top=st.booleans(),
)
def test_any_value_gives_a_suite_or_a_located_error(key, value, on_top):
    setting = f"{key} = {value}\n"
    path = write_suite(setting + BACKEND if on_top else BACKEND + setting)
    try:
        assert load_suite(path).backends["a"].run == ["true"]
    except InputError as error:
        assert error.line and error.remedy


@pytest.mark.parametrize(
    ("address", "parts"),
    [("Lab3", (None, "Lab3", None)), ("me@lab:22", ("me", "lab", "22")), ("[::1]:2200", (None, "::1", "2200"))],
)
def test_an_ssh_address_is_taken_apart_as_written(address, parts):
    assert ssh_parts(parse_target(f"ssh://{address}")[1]) == parts


def test_choosing_a_backend_brings_what_it_needs():
    suite = load_suite(write_suite('[backends.c]\nrun = "x"\nneeds = "a"\n[backends.b]\nrun = "x"\n' + BACKEND))
    assert backends_in_order(suite) == ["a", "c", "b"]
    assert backends_in_order(suite, ["c"]) == ["a", "c"]


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*/benchhouse.toml")), ids=lambda path: path.parent.name)
def test_each_example_is_a_suite_named_after_its_folder(path):
    assert load_suite(path).name == path.parent.name


@pytest.mark.parametrize(
    ("files", "backend", "run"),
    [
        ({"Cargo.toml": '[dev-dependencies]\ncriterion = "0.5"'}, "rust", 'target/criterion" cargo bench'),
        ({"Cargo.toml": "[package]"}, "rust", "cargo bench"),
        ({"CMakeLists.txt": "add_executable(app a.c)\nadd_executable(microbench b.c)"}, "cpp", "./build/microbench"),
        (
            {"CMakeLists.txt": "", "p/CMakeLists.txt": "add_executable(k k.cc)\ntarget_link_libraries(k benchmark)"},
            "cpp",
            "./build/p/k --benchmark_repetitions",
        ),
        ({"test_speed.py": "def test_sum(benchmark): ..."}, "python", "--benchmark-json"),
        ({"pyproject.toml": "", "my bench.py": ""}, "python", "python 'my bench.py'"),
        ({"go.mod": "module m"}, "go", "go test"),
        ({"Cargo.toml": 'divan = "0.1"', "pyproject.toml": ""}, "rust", "cargo bench"),
        ({"asv.conf.json": "{}", "benchmarks/benchmarks.py": "", "setup.py": ""}, "asv", "asv run"),
        (
            {"CMakeLists.txt": "set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)\nadd_executable(k k.c)"},
            "cpp",
            "./build/bin/k",
        ),
    ],
)
def test_init_writes_a_suite_for_the_project_that_it_finds(cli, files, backend, run):
    folder = Path('my "project"')
    folder.mkdir()
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    assert cli("init", folder).code == 0

    suite = load_suite(folder / "benchhouse.toml")
    assert (suite.name, list(suite.backends)) == ("my-project", [backend])
    assert run in suite.backends[backend].run[0]
    again = cli("init", folder)
    assert (again.code, "exists already" in again.err) == (2, True)


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("", "--profile needs a profile table"),
        ('profile = { with = "gdb" }', "'perf' or 'py-spy'"),
        ('profile = { with = "perf", run = "x" }', "give either"),
        ('profile = { using = "perf" }', "The keys are with, run and collect"),
        ("profile = { run = \"x '{names}'\" }", "put no quotes around it"),
    ],
)
def test_a_profile_pass_that_cannot_run_is_refused_at_once(cli, table, complaint):
    write_suite(f'[backends.main]\nrun = "true"\n{table}')
    refused = cli("run", "--profile")
    assert refused.code == 2 and complaint in refused.err
