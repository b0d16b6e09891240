"""What `init` writes for Divan and asv, and where it finds nothing to run."""

import json
import subprocess
from pathlib import Path

import pytest

from flows.suite.loading import load_suite
from flows.suite.starter import write_starter
from warehouse.errors import InputError


def starter_for(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return write_starter(Path())


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"pyproject.toml": "", "src/app.py": ""},
        {"asv.conf.json": '{"benchmark_dir": "gone"}'},
        {"CMakeLists.txt": "add_library(k k.c)\n# add_executable(old old.c)\nadd_executable(bench_${kind} b.c)"},
        {"CMakeLists.txt": "add_executable(k k.c)\nset_target_properties(k PROPERTIES OUTPUT_NAME other)"},
        {"CMakeLists.txt": "set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${OUT})\nadd_executable(k k.c)"},
    ],
)
def test_without_a_program_to_name_run_is_left_to_be_filled_in(files):
    path, has_benchmarks = starter_for(files)
    assert not has_benchmarks
    with pytest.raises(InputError, match=r"\brun\b"):
        load_suite(path)
    path.write_text(path.read_text().replace('# run = "COMMAND"', 'run = "make bench"'))
    assert [backend.run for backend in load_suite(path).backends.values()] == [["make bench"]]


@pytest.mark.parametrize(
    ("dependencies", "run_only"),
    [
        (["divan"], ["cargo bench -- {regex}"]),
        (["divan", "criterion"], ["cargo bench -- {regex}"]),
        (["gungraun", "criterion"], []),
    ],
)
def test_a_crate_with_divan_or_gungraun_is_read_from_what_it_prints(dependencies, run_only):
    path, _ = starter_for({"Cargo.toml": "\n".join(f'{name} = "0"' for name in dependencies)})
    backend = load_suite(path).backends["rust"]
    assert (backend.run, backend.run_only, backend.collect) == (["cargo bench"], run_only, [])


def test_asv_gets_the_projects_benchmarks_and_a_results_folder_of_its_own():
    conf = '{\n  // "benchmark_dir": "benchmarks",\n  "benchmark_dir": "it\'s",\n  "results_dir": "results"\n}'
    path, _ = starter_for({"speed/asv.conf.json": conf, "speed/it's/bench_sum.py": "", "pyproject.toml": ""})
    ((name, backend),) = load_suite(path).backends.items()
    subprocess.run(backend.build[-1], shell=True, check=True)
    written = Path(".asv/benchhouse/asv.conf.json")
    assert (written.parent / json.loads(written.read_text())["benchmark_dir"] / "bench_sum.py").exists()
    assert (name, backend.collect) == ("asv", [".asv/benchhouse/results"])
    assert backend.run_only == [backend.run[0] + " --bench {regex}"]
