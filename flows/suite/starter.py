"""A first benchhouse.toml for the project in a folder."""

import json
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
run = "cargo bench"             # needs Criterion or #[bench] benchmarks; what it prints is read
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
_GO = """\
[backends.go]
run = "go test -run '^$' -bench . -count 6 ./..."
run_only = "go test -run '^$' -bench {regex} -count 6 ./..."
"""


def write_starter(folder: Path) -> tuple[Path, bool]:
    """The new file, and whether a project was recognised."""
    path = folder / SUITE_FILE
    if not folder.is_dir():
        raise InputError("there is no such folder", source=str(folder), remedy="Name the project's folder.")
    if path.exists():
        raise InputError("it exists already", source=str(path), remedy="Edit it, or move it away first.")
    found = list(_backends(folder))
    backends = found or ["[backends.main]\n" + _TIMED.format(run=_toml("./your-benchmark"))]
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
    if any(re.search(r"def test\w*\([^)]*\bbenchmark\b", text) for text in sources.values()):
        yield _PYTHON + _PYTEST
    elif scripts or any((folder / name).exists() for name in ("pyproject.toml", "setup.py", "requirements.txt")):
        yield _PYTHON + _TIMED.format(run=_toml(shlex.join(["python", *(scripts[:1] or ["bench.py"])])))


def _cargo_backend(folder: Path) -> str:
    if not any("criterion" in text for text in _texts(folder, r"Cargo\.toml").values()):
        return _CARGO
    # libtest takes a regex for plain text, so #[bench] functions could not be selected.
    has_libtest = any(re.search(r"^\s*#\[bench\]", text, re.MULTILINE) for text in _texts(folder, r".*\.rs").values())
    return _CRITERION if has_libtest else _CRITERION + _CRITERION_ONLY


def _cmake_run(lists: dict[str, str]) -> str:
    programs = {
        target: shlex.quote(f"./{Path('build', name).with_name(target)}")
        for name, text in lists.items()
        for target in re.findall(r"add_executable\(\s*([\w.+-]+)", text, re.IGNORECASE)
    }
    linked = re.findall(
        r"target_link_libraries\(\s*([\w.+-]+)\s[^)]*\bbenchmark", "\n".join(lists.values()), re.IGNORECASE
    )
    if program := next((programs[target] for target in linked if target in programs), None):
        flags = "--benchmark_repetitions=6 --benchmark_out=build/benchmark.json --benchmark_out_format=json"
        run = f"{program} {flags}"
        return _GOOGLE_BENCHMARK.format(run=_toml(run), run_only=_toml(f"{run} --benchmark_filter={{regex}}"))
    likeliest = min(programs, key=lambda target: "bench" not in target, default="")
    return _TIMED.format(run=_toml(programs.get(likeliest, "./build/your-benchmark")))
