"""examples/rust-vs-pytorch, with the real cargo and PyTorch."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import benchhouse

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "rust-vs-pytorch"


@pytest.fixture
def example(tmp_path):
    ignored = shutil.ignore_patterns("target", ".venv", ".benchhouse")
    return Path(shutil.copytree(EXAMPLE, tmp_path / "a copy", ignore=ignored))


def torch_python(folder, *arguments, input="", **environment):
    command = [folder / "torch-python", *arguments]
    return subprocess.run(
        command, cwd=folder, input=input, env=os.environ | environment, capture_output=True, text=True
    )


@pytest.mark.parametrize("named", [False, True])
def test_without_pytorch_the_example_says_how_to_get_it(example, tmp_path, named):
    tools = tmp_path / "bin"
    tools.mkdir()
    for tool in ("cat", "dirname"):
        (tools / tool).symlink_to(shutil.which(tool))
    python = tools / "python3"
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    python.chmod(0o755)
    outcome = torch_python(example, "bench.py", PATH=str(tools), TORCH_PYTHON=str(python) if named else "")
    assert outcome.returncode == 1
    assert "Set TORCH_PYTHON" in outcome.stderr and "pytorch-cpu" in outcome.stderr


@pytest.mark.slow
def test_both_sides_compute_the_same_numbers_and_the_check_notices_when_not(example):
    if not shutil.which("cargo") or not os.environ.get("TORCH_PYTHON"):
        pytest.skip("needs cargo, and TORCH_PYTHON to name a Python with PyTorch")
    command = ["cargo", "run", "--locked", "--release", "--quiet"]
    numbers = subprocess.run(command, cwd=EXAMPLE, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert "agree within 1e-05 on all 12 cases" in torch_python(example, "check.py", input=numbers).stdout

    model = example / "mlp.py"
    model.write_text(model.read_text().replace("LEARNING_RATE = 0.05", "LEARNING_RATE = 0.051"))
    outcome = torch_python(example, "check.py", input=numbers)
    assert outcome.returncode == 1
    assert "training_step/8: Rust and PyTorch differ" in outcome.stderr


def test_every_recorded_case_pairs_with_an_interval(sql):
    for name in ("rust-1.txt", "pytorch.json"):
        benchhouse.ingest(ROOT / "benchhouse" / "demo" / "samples" / name)
    pairs = sql("FROM rust_vs_pytorch")
    assert [(pair["benchmark"], pair["size"]) for pair in pairs] == [
        (name, size) for name in ("forward_pass", "mse_loss", "training_step") for size in ("8", "64", "512", "4096")
    ]
    assert all(pair["speedup_low"] < pair["speedup"] < pair["speedup_high"] for pair in pairs)
