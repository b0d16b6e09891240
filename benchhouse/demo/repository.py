"""A small git repository, in which one commit makes a kernel slower."""

import shutil
from pathlib import Path

from warehouse.errors import RunError
from warehouse.git import run_git

_SUITE = Path(__file__).with_name("suite")
_FAST = "    return float(sum(map(operator.mul, VALUES, VALUES)))\n"
# Several times as slow, so that it shows even if the machine's speed halves or doubles during the demo.
_SLOW = """\
    finite = [value for value in VALUES if not any([math.isnan(value), math.isinf(value)])]
    return sum(value * value for value in finite)
"""
_GUILTY = "Skip values that are not finite"
_SUBJECTS = (
    "Add dot and softmax",
    "Describe the kernels",
    "Add a licence",
    "Say how to run the benchmarks",
    _GUILTY,
    "Mend a typo",
    "List the supported Pythons",
    "Prepare a release",
)


def create(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(_SUITE, folder, ignore=shutil.ignore_patterns("__pycache__"))
    _git(folder, "init", "--template=", "--initial-branch=main")
    for subject in _SUBJECTS:
        with (folder / "NOTES").open("a") as notes:
            print(subject, file=notes)
        if subject == _GUILTY:
            (folder / "bench.py").write_text((folder / "bench.py").read_text().replace(_FAST, _SLOW))
        _git(folder, "add", "--all", "--force")
        _git(folder, "commit", "--no-gpg-sign", "--message", subject)


def _git(folder: Path, *arguments: str) -> None:
    fields = {"NAME": "benchhouse demo", "EMAIL": "demo@example.org"}
    identity = {f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER") for field, value in fields.items()}
    done = run_git(folder, "-c", "core.hooksPath=/dev/null", *arguments, env=identity)
    if done.returncode:
        raise RunError(
            f"git cannot make the demo's repository: {done.stderr.strip()}", remedy="Install git 2.28 or later."
        )
