"""A warehouse in a bucket, against a real SeaweedFS on loopback."""

import json
import os
import shutil
import socket
import subprocess
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import pytest

from tests.store.helpers import benchhouse, contents, land, land_all, result_file, whole
from warehouse.store.delta.entries import entry_path
from warehouse.store.delta.log import Snapshot

WEED = os.environ.get("BENCHHOUSE_TEST_WEED") or shutil.which("weed")
KEY, SECRET = "dummy-key", "dummy-secret"

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (WEED and find_spec("s3fs")), reason="needs SeaweedFS's `weed` and the s3 extra"),
]


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory, no_other_credentials):
    import s3fs

    folder = tmp_path_factory.mktemp("seaweedfs")
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": "tests", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    services = [f"{name}.port{kind}" for name in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(services, free_ports(len(services)), strict=True))
    command = [WEED, "server", "-s3", "-dir=.", "-s3.config=s3.json", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    command += ["-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=100"]
    command += ["-s3.port.iceberg=0", *(f"-{service}={port}" for service, port in ports.items())]
    address = f"http://127.0.0.1:{ports['s3.port']}"
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
        try:
            bucket = s3fs.S3FileSystem(key=KEY, secret=SECRET, endpoint_url=address)
            deadline = time.monotonic() + 90
            while not is_up(bucket, ports["s3.port"]):
                assert server.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()[-2000:]
                time.sleep(0.2)
            yield address
        finally:
            server.kill()


def is_up(bucket, port):
    with suppress(OSError):
        socket.create_connection(("127.0.0.1", port)).close()
        bucket.makedirs("bench", exist_ok=True)
        bucket.pipe("bench/ready", b"yes" * 1000)
        return True
    return False


@pytest.fixture(scope="module")
def no_other_credentials():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        yield


@pytest.fixture
def shared(endpoint, monkeypatch, tmp_path):
    address = f"s3://bench/{uuid.uuid4().hex}"
    settings = {"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}
    settings |= {"AWS_REGION": "us-east-1", "BENCHHOUSE_HOME": address, "XDG_DATA_HOME": str(tmp_path / "data")}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    return address


def test_the_whole_life_of_a_warehouse(shared, cli, tmp_path):
    assert cli("sql", "FROM runs", "--format", "json").rows == []
    land_all(shared, ["aaaa", "bbbb", "cccc"])
    assert not land(shared, "aaaa")
    assert cli("forget", "aaaa").code == 0
    assert cli("compact", "--format", "json").rows[0]["files_deleted"] == 0
    assert cli("compact", "--grace", "0", "--format", "json").rows[0]["files_deleted"] > 0
    assert contents(shared) == whole("bbbb", "cccc")
    assert cli("check").code == 0
    cli("export", "bbbb", "--output", "runs.zip"), cli("import", "runs.zip", "--home", "local")
    assert contents("local") == whole("bbbb")
    assert not list((tmp_path / "data").rglob("*.parquet"))


def test_hosts_that_land_at_once_lose_and_double_nothing(shared, cli, tmp_path):
    files = [result_file(f"{number}.json", number + 1) for number in range(6)]

    def host(number):
        own = os.environ | {"XDG_DATA_HOME": str(tmp_path / f"host-{number}")}
        return benchhouse("ingest", *files[2 * number :], *files[: 2 * number], env=own)

    with ThreadPoolExecutor(3) as hosts:
        assert [done.stderr for done in hosts.map(host, range(3)) if done.returncode] == []
    landed = cli("sql", "SELECT round(value * 1000) AS ms FROM results ORDER BY 1", "--format", "json").rows
    assert [row["ms"] for row in landed] == [1, 2, 3, 4, 5, 6]


def test_a_missing_object_is_named(shared, cli):
    land(shared, "aaaa")
    snapshot = Snapshot(shared)
    snapshot.storage.delete(*snapshot.files("spans"))
    assert cli("sql", "FROM stored_spans").code == 1
    assert [row["run_ids"] for row in cli("check", "--format", "json").rows] == [["aaaa"]]
    assert cli("check", "--repair").code == 0


def test_a_server_that_would_let_writers_overwrite_each_other_is_refused(shared, cli, monkeypatch):
    import s3fs

    put = s3fs.S3FileSystem._pipe_file

    async def unconditionally(self, path, data, **_):
        return await put(self, path, data)

    monkeypatch.setattr(s3fs.S3FileSystem, "_pipe_file", unconditionally)
    outcome = cli("ingest", result_file("r.json"))
    assert (outcome.code, "If-None-Match" in outcome.err) == (2, True)


@pytest.mark.parametrize("setting", [{"AWS_SECRET_ACCESS_KEY": "wrong"}, {"BENCHHOUSE_HOME": "s3://absent/x"}])
def test_a_wrong_secret_or_bucket_is_not_an_empty_warehouse(shared, setting):
    done = benchhouse("sql", "FROM runs", env=os.environ | setting)
    assert (done.returncode, "AWS_*" in done.stderr, "Traceback" in done.stderr) == (2, True, False), done.stderr


def test_a_profile_and_the_region_serve_both_clients(shared, endpoint, monkeypatch, tmp_path):
    settings = f"aws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\nendpoint_url = {endpoint}\n"
    (tmp_path / "config").write_text(f"[profile lab]\n{settings}")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL"):
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_CONFIG_FILE": tmp_path / "config",
        "AWS_PROFILE": "lab",
        "AWS_REGION": "eu-west-3",
    }.items():
        monkeypatch.setenv(name, str(value))
    assert benchhouse("ingest", result_file("r.json")).returncode == 0
    storage = Snapshot(shared).storage
    assert storage._bucket.s3.meta.region_name == storage.delta_options["AWS_REGION"] == "eu-west-3"


def test_a_put_that_is_refused_with_409_is_tried_again(shared, endpoint, monkeypatch):
    conflicts = []

    class Proxy(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.command == "PUT" and self.path.endswith(entry_path(1)) and len(conflicts) < 2:
                conflicts.append(self.path)
                status, headers, body = 409, [], b"<Error><Code>ConditionalRequestConflict</Code></Error>"
            else:
                with closing(HTTPConnection(endpoint.removeprefix("http://"))) as server:
                    server.request(self.command, self.path, body, dict(self.headers))
                    answer = server.getresponse()
                    status, headers, body = answer.status, answer.getheaders(), answer.read()
            self.send_response_only(status)
            for name, value in ({"Content-Length": len(body)} | dict(headers)).items():
                if name != "Transfer-Encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        through = os.environ | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{proxy.server_port}"}
        done = benchhouse("ingest", result_file("r.json"), env=through)
        proxy.shutdown()
    assert (done.returncode, len(conflicts), len(contents(shared))) == (0, 2, 1), done.stderr


def test_the_console_reads_its_bucket_and_no_other_object(shared):
    from warehouse.errors import InputError
    from warehouse.reports.dashboard.console import Limits, run_in_console

    assert benchhouse("ingest", result_file("r.json")).returncode == 0
    counted = run_in_console(shared, "SELECT count(*) AS n FROM results", Limits(seconds=120), as_csv=True)
    assert counted == b"n\n1\n"
    with pytest.raises(InputError, match="disabled by configuration"):
        run_in_console(
            shared, f"FROM read_text('{shared}/warehouse/{entry_path(0)}')", Limits(seconds=120), as_csv=True
        )
