"""How the command line behaves in a shell, and what an empty warehouse says."""

import os
import pty
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

BENCHHOUSE = str(Path(sys.executable).with_name("benchhouse"))


def test_a_closed_pipe_is_not_the_exit_code_of_a_regression():
    query = [BENCHHOUSE, "sql", "FROM range(100000)", "--format", "csv"]
    with subprocess.Popen(query, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_version(cli):
    assert cli("--version").out == f"benchhouse {version('benchhouse')}\n"


@pytest.mark.parametrize(
    "arguments",
    [
        ["runs"],
        ["history"],
        ["changes"],
        ["speedup"],
        ["profile", "latest"],
        ["compare", "latest~1", "latest"],
        ["summarize", "latest"],
        ["break-even", "latest"],
        ["sweep", "latest"],
        ["log", "latest"],
        ["export", "-o", "runs.zip"],
        ["check"],
        ["reparse"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_an_empty_warehouse_says_what_to_do_next(cli, arguments):
    assert "benchhouse ingest" in cli(*arguments).err


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("benchhouse bre", "break-even"),
        ("benchhouse run --aga", "--against"),
        ("benchhouse ingest --as hyp", "hyperfine"),
    ],
)
def test_the_shell_completes_commands_and_flags(typed, offered):
    asking = {"_BENCHHOUSE_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    assert subprocess.check_output([BENCHHOUSE], env=os.environ | asking, text=True).split() == [offered]


def test_a_closed_pipe_ends_the_command_quietly():
    done = subprocess.run(
        f'{BENCHHOUSE} sql "FROM range(1000000)" --format csv | head -n 1', shell=True, capture_output=True
    )
    assert (done.stdout, done.stderr) == (b"range\n", b"")


def test_a_locale_that_lacks_a_character_does_not_end_the_command():
    Path("times.csv").write_text("benchmark,value,unit\nZoë,1,us\n", encoding="utf-8")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    shown = subprocess.check_output(
        f"{BENCHHOUSE} ingest times.csv && {BENCHHOUSE} history", shell=True, env=ascii_only, encoding="utf-8"
    )
    assert "Zoë" in shown and "1.000 µs" in shown


def test_no_color_leaves_the_progress_bar_without_colour():
    Path("times.csv").write_text("benchmark,value,unit\nb,1,ms\n")

    def shown_on_a_terminal(**settings):
        screen, terminal = pty.openpty()
        env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"} | settings
        subprocess.run(
            [BENCHHOUSE, "ingest", "times.csv"], stdout=subprocess.DEVNULL, stderr=terminal, env=env, check=True
        )
        shown = os.read(screen, 1 << 16)
        os.close(screen)
        os.close(terminal)
        return shown

    assert b"\x1b[35m" in shown_on_a_terminal()
    assert b"\x1b[35m" not in shown_on_a_terminal(NO_COLOR="1")


def test_an_unset_variable_does_not_forget_every_unlabelled_run(cli, sql):
    Path("times.csv").write_text("benchmark,value,unit\nb,1,ms\n")
    cli("ingest", "times.csv")
    assert cli("forget", "label=", "--all").code == 2
    assert len(sql("FROM runs")) == 1
