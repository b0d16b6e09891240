"""A first benchhouse.toml for the project in a folder."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from flows.devices import ACCELERATORS
from flows.targets.files import files_under
from warehouse.errors import InputError
from warehouse.git import ask_git
from warehouse.home import SUITE_FILE

FILES_LOOKED_AT = 2000

# Outside comments, and only where the whole name is written out.
_EXECUTABLE = re.compile(r"^[^#\n]*add_executable\(\s*([\w.+-]+)(?=[\s)])", re.IGNORECASE | re.MULTILINE)
_COMMON_OUTPUT = re.compile(r'CMAKE_RUNTIME_OUTPUT_DIRECTORY\s+"?\$\{(?:CMAKE|PROJECT)_BINARY_DIR\}/?([\w/.-]*)"?\s*\)')

_HEAD = """\
# `benchhouse run` measures this suite; `benchhouse serve` schedules it. Paths start from this folder.
name = {name}
# schedule = "0 2 * * *"        # cron: every night at 02:00
# timezone = "Europe/Berlin"
# follow = "origin/main"        # what a scheduled run fetches and measures; default: the folder as it is
# notify = ["${{SLACK_URL}}"]     # told of each slowdown that a scheduled run leads to, once it is confirmed
"""
_TAIL = f"""\
timeout = "30m"
# matrix = {{ threads = [1, 4] }} # one run each; {{threads}} in a command stands for the value
# device = "cuda"               # waits for an idle one: {", ".join(ACCELERATORS)}
# env = {{ OMP_NUM_THREADS = "1" }}
# profile = {{ with = "perf" }}   # or "py-spy": names the function behind a slowdown
"""
_CRITERION = """\
[backends.rust]
build = "cargo bench --no-run"
run = 'CRITERION_HOME="$PWD/target/criterion" cargo bench'
collect = ["target/criterion"]  # has the raw samples; only files that this run wrote are read
"""
_CRITERION_ONLY = """\
run_only = 'CRITERION_HOME="$PWD/target/criterion" cargo bench -- {regex}'
"""
_CARGO = """\
[backends.rust]
build = "cargo bench --no-run"
run = "cargo bench"             # what Criterion, Divan, Gungraun or #[bench] prints is read
"""
# Divan's filters, like Criterion's, are regexes over the names that it prints.
_CARGO_ONLY = """\
run_only = "cargo bench -- {regex}"
"""
_CMAKE = """\
[backends.cpp]
build = ["cmake -B build -DCMAKE_BUILD_TYPE=Release", "cmake --build build -j"]
"""
_GOOGLE_BENCHMARK = """\
run = {run}
run_only = {run_only}
collect = ["build/benchmark.json"]
"""
_TIMED = """\
run = {run}
format = "wall-time"            # times the command; leave this out if it prints results of its own
"""
_UNFILLED = """\
# run = "COMMAND"               # fill this in: the command that runs the benchmarks
# format = "wall-time"          # times the command; leave this out if it prints results of its own
"""
_PYTHON = """\
[backends.python]               # `python` is the one on PATH, so activate the project's environment first
prepend = { PYTHONPATH = "src:." }  # with --ref, import that commit's code rather than the installed one
"""
# A benchmark's name is its path from pytest's root folder. --rootdir makes that a path that pytest finds again, and
# keeps the paths that it is given from moving the root.
_PYTEST = """\
run = "python -m pytest --rootdir=. --benchmark-only --benchmark-json=benchmark.json"
run_only = "python -m pytest --rootdir=. --benchmark-only --benchmark-json=benchmark.json {names}"
collect = ["benchmark.json"]
"""
# asv adds to a commit's result file, so old values would pass for new ones. It gets a results folder of its own, which
# each run empties. Only a config file can name that folder. asv runs benchmarks elsewhere, and drops PYTHONPATH.
_ASV_FOLDER = ".asv/benchhouse"
_ASV = """\
[backends.asv]                  # `asv` is the one on PATH, and measures in its own environment
build = [                       # add what compiles the project in place, if it has extensions
    "test -e ~/.asv-machine.json || asv machine --yes",
    {write_config},
]
run = {run}
run_only = {run_only}
collect = ["{folder}/results"]
"""
_ASV_RUN = (
    f'rm -rf {_ASV_FOLDER}/results && ASV_PYTHONPATH="$PWD/src:$PWD" '
    f"asv run --config {_ASV_FOLDER}/asv.conf.json --python=same --set-commit-hash HEAD --record-samples --show-stderr"
)
_GO = """\
[backends.go]
run = "go test -run '^$' -bench . -count 6 ./..."
run_only = "go test -run '^$' -bench {regex} -count 6 ./..."
"""


def write_starter(folder: Path) -> tuple[Path, bool]:
    """The new file, and whether benchmarks were found. If not, its `run` is left to be filled in."""
    path = folder / SUITE_FILE
    if not folder.is_dir():
        raise InputError("there is no such folder", source=str(folder), remedy="Name the project's folder.")
    if path.exists():
        raise InputError("it exists already", source=str(path), remedy="Edit it, or move it away first.")
    projects = list(_backends(folder))
    found = [backend for backend in projects if not backend.endswith(_UNFILLED)]
    backends = found or projects[:1] or ["[backends.main]\n" + _UNFILLED]
    name = re.sub(r"[^\w.+-]+", "-", folder.resolve().name).strip(".+-")[:100] or "benchmarks"
    head = _HEAD.format(name=_toml(name))
    if generated := _generated_sources(folder):
        head += f"overlay = {json.dumps(generated, ensure_ascii=False)}  # git ignores it, and other commits need it\n"
    path.write_text("\n".join([head, *(backend + _TAIL for backend in backends)]), "utf-8")
    return path, bool(found)


def _generated_sources(folder: Path) -> list[str]:
    ignored = ask_git(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") or ""
    return [name for name in ignored.split("\0") if re.fullmatch(r"Cargo\.lock|_*version_*\.py", Path(name).name)]


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _texts(folder: Path, pattern: str) -> dict[str, str]:
    names = (
        name
        for name in files_under(folder, ".", skip=r"\..*|target|build|node_modules|venv")
        if re.fullmatch(pattern, Path(name).name)
    )
    return {name: (folder / name).read_text(errors="replace") for name in sorted(islice(names, FILES_LOOKED_AT))}


def _backends(folder: Path) -> Iterator[str]:
    if (folder / "Cargo.toml").exists():
        yield _cargo_backend(folder)
    if (folder / "CMakeLists.txt").exists():
        yield _CMAKE + _cmake_run(_texts(folder, r"CMakeLists\.txt"))
    if (folder / "go.mod").exists():
        yield _GO
    sources = _texts(folder, r".*\.py")
    scripts = [name for name in sources if "bench" in Path(name).name]
    if asv := _asv_backend(folder):
        yield asv
    if any(re.search(r"def test\w*\([^)]*\bbenchmark\b", text) for text in sources.values()):
        yield _PYTHON + _PYTEST
    elif scripts and not asv:
        yield _PYTHON + _TIMED.format(run=_toml(shlex.join(["python", scripts[0]])))
    elif any((folder / name).exists() for name in ("pyproject.toml", "setup.py", "requirements.txt")):
        yield _PYTHON + _UNFILLED


def _asv_backend(folder: Path) -> str | None:
    configs = _texts(folder, r"asv\.conf\.jsonc?")
    for name in sorted(configs, key=lambda name: name.count("/")):
        # The file is JSON with comments, and asv's template has this key in one.
        named = re.search(r'(?:^|[{,])\s*"benchmark_dir"\s*:\s*"([^"]*)"', configs[name], re.MULTILINE)
        benchmarks = Path(name).parent / (named[1] if named else "benchmarks")
        if not (folder / benchmarks).is_dir():
            continue
        to_folder = Path(os.path.relpath(".", _ASV_FOLDER))
        config = {
            "version": 1,
            "repo": (to_folder / (ask_git(folder, "rev-parse", "--show-cdup") or "").strip()).as_posix(),
            "branches": ["HEAD"],
            "environment_type": "existing",
            "benchmark_dir": (to_folder / benchmarks).as_posix(),
        }
        write = f"mkdir -p {_ASV_FOLDER} && echo {shlex.quote(json.dumps(config))} > {_ASV_FOLDER}/asv.conf.json"
        run, run_only = _toml(_ASV_RUN), _toml(f"{_ASV_RUN} --bench {{regex}}")
        return _ASV.format(write_config=_toml(write), run=run, run_only=run_only, folder=_ASV_FOLDER)
    return None


def _cargo_backend(folder: Path) -> str:
    manifests = "\n".join(_texts(folder, r"Cargo\.toml").values())
    if "criterion" not in manifests and "divan" not in manifests:
        return _CARGO
    # libtest takes a regex for plain text, so #[bench] functions could not be selected.
    has_libtest = any(re.search(r"^\s*#\[bench\]", text, re.MULTILINE) for text in _texts(folder, r".*\.rs").values())
    # Criterion's folder would leave out what the others print. Gungraun's filter is no regex.
    has_counts = bool(re.search(r"\b(?:gungraun|iai)\b", manifests))
    whole, only = (_CARGO, _CARGO_ONLY) if has_counts or "divan" in manifests else (_CRITERION, _CRITERION_ONLY)
    return whole if has_libtest or has_counts else whole + only


def _cmake_run(lists: dict[str, str]) -> str:
    everything = "\n".join(lists.values())
    common = _COMMON_OUTPUT.search(everything)
    # Only CMake can tell where any other setting puts a program.
    if everything.count("RUNTIME_OUTPUT_DIRECTORY") > bool(common):
        return _UNFILLED
    programs = {
        target: shlex.quote(f"./{Path('build', common[1] if common else Path(name).parent, target)}")
        for name, text in lists.items()
        for target in _EXECUTABLE.findall(text)
        if not re.search(rf"\(\s*{re.escape(target)}\s[^)]*\bOUTPUT_NAME\b", everything)
    }
    linked = re.findall(r"target_link_libraries\(\s*([\w.+-]+)\s[^)]*\bbenchmark", everything, re.IGNORECASE)
    if program := next((programs[target] for target in linked if target in programs), None):
        flags = "--benchmark_repetitions=6 --benchmark_out=build/benchmark.json --benchmark_out_format=json"
        run = f"{program} {flags}"
        return _GOOGLE_BENCHMARK.format(run=_toml(run), run_only=_toml(f"{run} --benchmark_filter={{regex}}"))
    likeliest = min(programs, key=lambda target: "bench" not in target, default="")
    return _TIMED.format(run=_toml(programs[likeliest])) if likeliest else _UNFILLED
