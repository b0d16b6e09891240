"""A private checkout measures its own code or is refused, and the user's repository stays as it is."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab.support import commit, git, prints, script, write_suite

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("api")]


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    git("init", "-b", "main")
    return Path.cwd()


@pytest.fixture
def sides(cli, sql):
    """Measures HEAD~1 against the folder, and gives the milliseconds of each, or its error."""

    def measure(*flags):
        cli("run", "--against", "HEAD~1", "--repeats", 1, *flags)
        runs = sql(
            "SELECT error, (SELECT round(1000 * max(value)) FROM results WHERE run_id = runs.run_id) AS ms FROM runs"
            " QUALIFY invocation_id = arg_max(invocation_id, landed_at) OVER () ORDER BY tags['ab_side']"
        )
        return [run["error"] or run["ms"] for run in runs]

    return measure


@pytest.mark.parametrize("place", ["project", "linked"])
def test_a_pre_commit_hook_leaves_the_commit_and_the_config_alone(sql, project, place):
    write_suite(f"[backends.x]\nrun = \"env | grep -E '^GIT_(DIR|INDEX_FILE)=' && exit 1; {prints()}\"")
    commit({"level": "1"}), commit({"notes": "precious"})
    git("worktree", "add", "../linked")
    script(".git/hooks/pre-commit", f"exec {sys.executable} -m benchhouse run --against HEAD~1 --repeats 1")
    config, folder = Path(".git/config").read_text(), project.parent / place
    (folder / "level").write_text("2")
    git("commit", "-am", "faster", cwd=folder)
    assert [git("show", f"HEAD:{name}", cwd=folder) for name in ("level", "notes")] == ["2", "precious"]
    assert (Path(".git/config").read_text(), git("status", "--porcelain", cwd=folder)) == (config, "")
    assert [run["status"] for run in sql("FROM runs")] == ["ok", "ok"]


def crate(milliseconds):
    Path("src").mkdir(exist_ok=True)
    return {
        "Cargo.toml": '[package]\nname = "w"\nversion = "0.1.0"\nedition = "2021"\n',
        ".gitignore": "target\nCargo.lock",
        "src/main.rs": f'fn main() {{ println!("benchmark,value,unit\\nb,{{}},ms", {milliseconds}); }}',
    }


@needs("cargo")
@pytest.mark.parametrize("place", ["..", "."])
def test_a_shared_cargo_folder_is_not_used(sides, tmp_path, place):
    Path(place, ".cargo").mkdir()
    Path(place, ".cargo/config.toml").write_text(f'[build]\ntarget-dir = "{tmp_path}/shared"\n')
    write_suite('[backends.x]\nbuild = "cargo build -q"\nrun = "cargo run -q"')
    commit(crate(10)), commit(crate(30))
    assert sides("--home", tmp_path / "home") == [] and sides() == [10, 30]
    for run in (f"cargo run -q --target-dir {tmp_path}/other", f"{tmp_path}/shared/debug/w")[: 1 + (place == ".")]:
        write_suite(f'[backends.x]\nbuild = "cargo build -q"\nrun = "{run}"')
        assert "one commit's build could run for another" in sides()[0]


@needs("cargo")
def test_a_checkout_does_not_get_the_cargo_config_of_the_folder_that_holds_the_home(sides, monkeypatch, project, home):
    home.symlink_to(project / ".benchhouse")
    write_suite('[backends.x]\nrun = "cargo run -q"')
    commit(crate('option_env!("LEVEL").unwrap_or("10")'))
    Path(".cargo").mkdir()
    commit({".cargo/config.toml": '[env]\nLEVEL = "30"\n'})
    assert sides() == [10, 30]


@pytest.mark.parametrize(
    ("build", "run", "refusal"),
    [
        ("cp level {outside}/level", "sh bench.sh {outside}/level", "one commit's build could run for another"),
        ("true", "sh {project}/bench.sh level", "is in your own folder"),
        ("echo >> {outside}/log", "echo >> {outside}/log; sh bench.sh level", None),
    ],
)
def test_a_path_to_other_code_is_refused(sides, project, build, run, refusal):
    write_suite(f'[backends.x]\nbuild = "{build}"\nrun = "{run}"'.format(outside=project.parent, project=project))
    commit({"bench.sh": prints("$(cat $1)"), "level": "10"}), commit({"level": "30"})
    measured = sides()
    assert (refusal in measured[0]) if refusal else measured == [10, 30]


def test_a_folder_of_the_project_on_path_stands_for_the_checkouts(sides, project, monkeypatch):
    write_suite('[backends.x]\nrun = "measure"')
    for level in (10, 30):
        script("bin/measure", prints(level))
        commit({})
    monkeypatch.setenv("PATH", f"{project}/bin:{os.environ['PATH']}")
    assert sides() == [10, 30]


@needs("uv")
@pytest.mark.parametrize(
    ("package", "install", "command"),
    [
        ("src/speed", ["--editable"], "sh bench.sh"),
        ("speed", ["--editable"], "PYTHONPATH=tools sh bench.sh"),
        ("src/speed", [], "sh bench.sh"),
    ],
    ids=["path file", "finder", "copy"],
)
def test_an_installed_package_is_the_checkouts_own(sides, project, package, install, command):
    for folder in (package, "tools"):
        Path(folder).mkdir(parents=True)
    write_suite(f'[backends.x]\nrun = "{command}"')
    files = {
        "pyproject.toml": '[project]\nname = "speed"\nversion = "1"\n',
        ".gitignore": "build\n*.egg-info\n__pycache__",
        "bench.sh": f"{project}/.venv/bin/python tools/bench.py",
        "tools/bench.py": 'import speed; print(f"benchmark,value,unit\\nb,{speed.MS},ms")',
    }
    commit(files | {f"{package}/__init__.py": "MS = 10"}), commit({f"{package}/__init__.py": "MS = 300"})
    subprocess.run(["uv", "venv", "-q", "--python", sys.executable], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "--python", ".venv", *install, "."], check=True)
    a, b = sides()
    assert [a, b] == [10, 300] if install else "Python imported speed as it was installed from" in a


@needs("git-lfs")
def test_lfs_files_are_real_or_the_run_is_refused(sides, monkeypatch):
    git("lfs", "install", "--local"), git("lfs", "track", "*.bin")
    write_suite(f'[backends.x]\nrun = "{prints("$(wc -c < data.bin)")}"')
    commit({"data.bin": "x" * 2000}), commit({"data.bin": "x" * 3000})
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
    assert sides() == [2000, 3000]
    git("lfs", "install", "--local", "--force", "--skip-smudge")
    commit({})
    assert "git left LFS pointers in place of data.bin" in sides()[0]


def test_a_filter_of_the_repositorys_config_is_applied_and_may_not_fail(sides):
    git("config", "filter.coded.clean", "tr 0-9 a-j"), git("config", "filter.coded.smudge", "tr a-j 0-9")
    Path(".git/info/attributes").write_text("level filter=coded\n")
    write_suite(f'[backends.x]\nrun = "{prints("$(cat level)")}"')
    commit({"level": "10"}), commit({"level": "30"})
    assert sides() == [10, 30]
    git("config", "filter.coded.smudge", "false")
    commit({})
    assert "git cannot check the commit out" in sides()[0]


@pytest.mark.parametrize("source", ["unpushed", "remote"])
def test_submodules_come_from_the_users_clone_or_else_their_remote(cli, sql, project, source):
    for name in ("inner", "outer"):
        (project.parent / name).mkdir()
        commit({"level": "10"}, cwd=project.parent / name)
    local = ("-c", "protocol.file.allow=always")
    git(*local, "submodule", "add", project.parent / "inner", "in ner", cwd=project.parent / "outer")
    commit({}, cwd=project.parent / "outer")
    git(*local, "submodule", "add", project.parent / "outer", "outer")
    git(*local, "submodule", "update", "--init", "--recursive")
    write_suite(f'[backends.x]\nrun = "{prints("$(cat outer/in*/level)")}"')
    commit({})
    if source == "unpushed":
        commit({"level": "30"}, cwd="outer/in ner"), commit({}, cwd="outer"), commit({})
    else:
        git("submodule", "deinit", "--all", "--force"), git("config", "protocol.file.allow", "always")
        shutil.rmtree(".git/modules")
    for _ in range(2):
        assert cli("run", "--ref", "main").code == 0
    assert {row["value"] for row in sql("FROM results")} == {0.03 if source == "unpushed" else 0.01}
    assert git("status", "--porcelain") == ""


def package_with(fallback):
    """Two commits of a package whose ignored module `_fast` only the user's folder has."""
    Path("speed").mkdir()
    Path("speed/_fast.py").write_text("MS = 1")
    Path("speed/_version.py").write_text("VERSION = 1")
    source = f"from ._version import VERSION\ntry:\n    from ._fast import MS\nexcept ImportError:\n    {fallback}\n"
    bench = 'import speed; print(f"benchmark,value,unit\\nb,{speed.MS},ms")'
    commit({".gitignore": "_fast.py\n_version.py\n__pycache__", "speed/__init__.py": source, "bench.py": bench})
    commit({})


@pytest.mark.parametrize("fallback", ["MS = 50", "raise"])
def test_a_module_that_only_the_user_has_built_must_be_built_in_the_checkout_too(sides, fallback):
    package_with(fallback)
    overlay = 'overlay = ["speed/_version.py"]\n'
    write_suite(f'{overlay}[backends.x]\nrun = "{sys.executable} bench.py"')
    a, b = sides()
    assert ("Python looked for speed._fast" in a, "Add a `build`" in a, b) == (True, True, 1)
    write_suite(f'{overlay}[backends.x]\nbuild = "echo MS = 1 > speed/_fast.py"\nrun = "{sys.executable} bench.py"')
    assert sides() == [1, 1]


def test_a_worktree_imports_its_own_code_and_not_the_main_trees(sides, project, monkeypatch, cli, sql):
    write_suite(f'[backends.x]\nrun = "{sys.executable} -P bench.py"')
    commit({"bench.py": 'import speed; print(f"benchmark,value,unit\\nb,{speed.MS},ms")', "speed.py": "MS = 5"})
    git("worktree", "add", "../linked")
    monkeypatch.setenv("PYTHONPATH", str(project))
    monkeypatch.chdir("../linked")
    commit({"speed.py": "MS = 10", ".gitignore": "__pycache__"}), commit({"speed.py": "MS = 300"})
    assert sides() == [10, 300]
    assert cli("run", "--label", "alone").code == 0
    assert sql("SELECT value FROM results WHERE label = 'alone'") == [{"value": 0.3}]


@needs("cargo")
def test_worktrees_do_not_share_cargos_folder(project, monkeypatch, cli, sql):
    write_suite('[backends.x]\nbuild = "cargo build -q"\nrun = "cargo run -q"')
    commit(crate(10))
    git("worktree", "add", "../linked")
    monkeypatch.setenv("CARGO_TARGET_DIR", str(project.parent / "shared"))
    monkeypatch.chdir("../linked")
    commit(crate(30))
    subprocess.run(["cargo", "build", "-q"], cwd=project, check=True)
    assert (cli("run").code, sql("SELECT value FROM results")) == (0, [{"value": 0.03}])


@pytest.mark.parametrize(
    "way", ["cd $WORKSPACE && sh bench.sh", "cd {link} && sh bench.sh", "sh script.sh", "sh linked.sh"]
)
def test_a_variable_or_a_link_does_not_lead_back_to_the_users_tree(sides, project, monkeypatch, way):
    (link := project.parent / "link").symlink_to(project)
    Path("linked.sh").symlink_to(project / "bench.sh")
    monkeypatch.setenv("WORKSPACE", str(project))
    write_suite(f'[backends.x]\nrun = "{way.format(link=link)}"')
    commit({"bench.sh": prints(10), "script.sh": "cd $WORKSPACE && sh bench.sh"}), commit({"bench.sh": prints(30)})
    measured = sides()
    assert "is in your own folder" in measured[0] if way.startswith("cd") else measured == [10, 30]


def test_ignored_data_in_the_users_tree_is_shared_even_if_it_is_executable(sides, project, monkeypatch):
    Path("model.gguf").write_text("7")
    Path("model.gguf").chmod(0o755)
    monkeypatch.setenv("MODEL_PATH", str(project / "model.gguf"))
    write_suite(f'[backends.x]\nrun = "{prints("$(cat $MODEL_PATH)")}"')
    commit({".gitignore": "*.gguf"}), commit({})
    assert sides() == [7, 7]


def test_a_submodule_that_the_user_has_left_empty_need_not_be_reachable(sides, project):
    write_suite(f'[backends.x]\nrun = "{prints(3)}"')
    Path("private").mkdir()
    git("update-index", "--add", "--cacheinfo", f"160000,{commit({})},private")
    commit({".gitmodules": f'[submodule "private"]\npath = private\nurl = {project.parent}/absent'}), commit({})
    assert sides() == [3, 3]
