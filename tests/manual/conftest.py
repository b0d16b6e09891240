import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab.listings import Chip, npu_smi, printing
from tests.lab.support import Background, script, write_suite
from tests.lab.test_adb import ADB, SHELL
from tests.manual import project
from tests.store.test_s3 import KEY, SECRET, endpoint, no_other_credentials  # noqa: F401


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """The project of which each test gets a copy."""
    with contextlib.chdir(tmp_path_factory.mktemp("project")):
        project.build()
        return Path.cwd()


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """The variables of someone who has installed benchhouse, and has nothing in their own folders yet."""
    for name in [name for name in os.environ if name.startswith(("PREFECT_", "AWS_", "BENCHHOUSE_HOME", "MODEL"))]:
        monkeypatch.delenv(name)
    settings = {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    settings |= {
        "PATH": f"{tmp_path / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "UV_CACHE_DIR": os.environ.get("UV_CACHE_DIR")
        or str(Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "uv")),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "XDG_DATA_HOME": str(tmp_path / "data"),
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
        "UV_TOOL_DIR": str(tmp_path / "tools"),
        "UV_TOOL_BIN_DIR": str(tmp_path / "installed"),
        "UV_PYTHON": sys.executable,
        # `uv run` borrows the tests' environment.
        "UV_PROJECT_ENVIRONMENT": sys.prefix,
        "UV_NO_SYNC": "1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def stand_ins(tmp_path):
    """For the hardware that the manual names, and for GitHub. They also keep a test from any real device."""
    phone = tmp_path / "phone"
    (phone / "bin").mkdir(parents=True)
    if shutil.which("mksh") and shutil.which("toybox"):
        for name in {"sh", *subprocess.check_output(["toybox"], text=True).split()}:
            (phone / "bin" / name).symlink_to(shutil.which("mksh" if name == "sh" else "toybox"))
    tools = {
        "adb": ADB.format(phone=phone, shell=SHELL.format(phone=phone)),
        "npu-smi": printing(npu_smi("910B", [Chip(0, used=60000), Chip(1), Chip(2), Chip(3, used=60000)])),
        "nvidia-smi": "exit 127",
        "tpu-list": "echo T-17 T-18",
        "gh": 'case $* in *--jq*) ;; *) echo "gh $*" ;; esac',
    }
    for name, text in tools.items():
        script(tmp_path / "bin" / name, text)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The variables that lead to one Prefect server, which spares each flow the start of its own."""
    folder = tmp_path_factory.mktemp("lab")
    write_suite('[backends.idle]\nrun = "true"', folder, "idle")
    clean = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    serve = Background(["serve", "--port", 0, "--home", "home"], folder / "serve.txt", cwd=folder, env=clean)
    try:
        address, login = serve.says(r"(?s)Prefect UI: (\S+)/v2/\nLog in with (\S+).*Serving").groups()
        server = {"PREFECT_API_URL": f"{address}/api", "PREFECT_API_AUTH_STRING": login}
        yield server | {"PREFECT_HOME": str(folder / "client"), "DO_NOT_TRACK": "1"}
    finally:
        serve.end()


@pytest.fixture
def buckets(endpoint):  # noqa: F811
    """The variables that lead to an S3 server, on which the manual's buckets are empty."""
    import s3fs

    server = s3fs.S3FileSystem(key=KEY, secret=SECRET, endpoint_url=endpoint, use_listings_cache=False)
    for name in ("lab", "benchmarks"):
        server.makedirs(name, exist_ok=True)
        for file in server.find(name):
            server.rm_file(file)
    keys = {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_EC2_METADATA_DISABLED": "true"}
    return keys | {"AWS_ENDPOINT_URL": endpoint, "AWS_REGION": "us-east-1"}
