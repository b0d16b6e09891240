"""The first suite and the Rust-against-PyTorch example, typed as the manual has them, with the real tools."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from flows.process import process_group
from tests.manual.test_pages import ROOT, blocks

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")]


def typed(script):
    """What a shell prints for the script, which must end well."""
    identity = {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "BENCHHOUSE_HOME"))}
    env |= identity | {
        "PATH": f"{Path(sys.executable).parent}:{env['PATH']}",
        "XDG_DATA_HOME": str(Path.cwd() / "data"),
    }
    with Path("typed.txt").open("w") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        with process_group(["bash", "-ec", script], env=env, **streams) as shell:
            code = shell.wait(1500)
    assert code == 0, Path("typed.txt").read_text()
    return Path("typed.txt").read_text()


def test_the_first_suite_goes_from_init_to_the_guilty_commit():
    script = "".join(blocks(ROOT / "docs/first-suite.md", "sh")).replace("serve &", "serve --port 0 &")
    output = typed(f"{script}\nkill %1; wait %1")

    assert "Log in with admin:" in output
    assert "the gate said 1" in output
    assert re.search(r"total got slower by \S+ at \w+ Keep the sum small\n", output)
    assert Path("sums/.benchhouse/dashboard/index.html").exists()


@pytest.mark.skipif(not os.environ.get("TORCH_PYTHON"), reason="needs TORCH_PYTHON to name a Python with PyTorch")
def test_the_rust_against_pytorch_example_pairs_every_case():
    example = "examples/rust-vs-pytorch"
    shutil.copytree(ROOT / example, example, ignore=shutil.ignore_patterns("target", ".venv", ".benchhouse"))
    typed(f"""
        benchhouse run {example}
        benchhouse sql "FROM rust_vs_pytorch" --format json > pairs.json
        benchhouse profile latest --format json > ops.json
    """)
    pairs = json.loads(Path("pairs.json").read_text())
    assert len(pairs) == 12
    assert all(pair["speedup_low"] < pair["speedup"] < pair["speedup_high"] for pair in pairs)
    assert "aten::addmm" in {row["op"] for row in json.loads(Path("ops.json").read_text())}
