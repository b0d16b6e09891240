"""The adb target. The phone is a folder behind a stand-in for adb, with Android's own shell and toybox."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.lab.support import EXAMPLES, commit, is_gone, pid_in, prints, script, wait_for, write_suite

pytestmark = [
    pytest.mark.usefixtures("api"),
    pytest.mark.skipif(not (shutil.which("mksh") and shutil.which("toybox")), reason="needs mksh and toybox"),
]

ADB = """
    on_phone() {{ printf '%s' "$1" | sed 's|/data/local/tmp|{phone}|g'; }}
    if [ "$1" = devices ]; then printf 'List of devices attached\\nOFF offline\\nP1 device model:Test_Phone'; exit; fi
    [ "$2" = P1 ] || {{ echo "adb: device offline" >&2; exit 1; }}
    case $3 in
        push) cp "$4" "$(on_phone "$5")" && chmod 644 "$(on_phone "$5")" ;;
        pull) cp "$(on_phone "$4")" "$5" ;;
        shell) shift 3; {shell} ;;
    esac
"""
# The shell is in a session of its own, as out of reach of local signals as a phone is.
SHELL = 'setsid -w env -i PATH={phone}/bin {phone}/bin/sh -c "$(on_phone "$*")"'


@pytest.fixture(params=["current", "old"])
def phone(request, tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("phone")
    (folder / "bin").mkdir()
    (folder / "bin/sh").symlink_to(shutil.which("mksh"))
    for name in set(subprocess.check_output(["toybox"], text=True).split()) - {"sh"}:
        (folder / "bin" / name).symlink_to(shutil.which("toybox"))
    shell = SHELL.format(phone=folder)
    if request.param == "old":
        # Before Android 7: exit code 0, merged streams, CRLF, and no word when the input ends.
        shell += " </dev/null 2>&1 | sed -u 's/$/\\r/'"
    tool("adb", ADB.format(phone=folder, shell=shell))
    return folder


def test_the_hexagon_example_pushes_runs_and_pulls(cli, sql, phone):
    shutil.copytree(EXAMPLES / "hexagon", ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("bin", "lib"))
    script("lib/libggml.so.0", "")
    Path("lib/libggml.so").symlink_to("libggml.so.0")
    script(
        "bin/llama-bench",
        """
        [ -f "$LD_LIBRARY_PATH/libggml.so" ] && [ "$ADSP_LIBRARY_PATH" = ./lib ] || exit 9
        echo '{"model_type": "llama", "backends": "HTP", "n_prompt": 0, "n_gen": 64, "avg_ts": 40.5, "stddev_ts": 1}'
        if [ "$GGML_HEXAGON_PROFILE" = 1 ]; then
            echo 'ggml-hex: HTP0 profile-op ADD|a|8:1 -> 8:1|f32 -> f32|4:32|----|usec 5 cycles 9 start 1 mhz 1.0' >&2
        fi
        """,
    )
    done = cli("run", "--format", "json")

    assert done.code == 0
    assert [(run["host"], run["device_id"], run["tags"]["device_name"]) for run in done.rows] == [
        ("P1", "P1", "Test Phone")
    ] * 2
    assert sql("SELECT benchmark, value FROM results WHERE is_primary") == [{"benchmark": "tg64", "value": 40.5}]
    assert sql("SELECT op, usec FROM ops") == [{"op": "ADD", "usec": 5}]


def test_exit_codes_timeouts_and_a_lost_phone(cli, sql, phone):
    write_suite(f"""
        [backends.failing]
        target = "adb://P1"
        run = "{prints()}; exit 7"
        [backends.hanging]
        target = "adb://P1"
        run = "sleep 600 & echo $! > /data/local/tmp/pid; wait"
        timeout = "2s"
        [backends.unplugged]
        target = "adb://OFF"
        run = "true"
        [backends.timed]
        target = "adb://P1"
        run = "sleep 0.1"
        format = "wall-time"
        samples = 2
    """)
    runs = cli("run", "--format", "json").rows

    outcomes = [(run["status"], run["exit_code"]) for run in runs]
    assert outcomes == [("failed", 7), ("timeout", None), ("failed", None), ("ok", 0)]
    wait_for(lambda: is_gone(pid_in(phone / "pid")), 20)
    assert "device offline" in runs[2]["error"]
    (timed,) = sql("FROM results WHERE backend = 'timed'")
    assert (timed["n"], timed["value"] > 0.1) == (2, True)


@pytest.mark.parametrize("phone", ["current"], indirect=True)
def test_an_investigation_measures_on_the_phone(cli, sql, phone):
    write_suite(f'[backends.phone]\ntarget = "adb://"\npush = ["level"]\nrun = "{prints("$(cat level)")}"')
    shas = [commit({"level": level}) for level in ("10", "10", "13")]
    assert (cli("backfill", "main~2..main").code, cli("investigate").code) == (0, 1)
    assert sql("SELECT commit_sha FROM findings") == [{"commit_sha": shas[2]}]
