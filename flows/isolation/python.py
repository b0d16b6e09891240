"""Makes Python import the code of the checkout that is measured. startup/sitecustomize.py does that inside Python."""

import glob
import json
import os
import re
import shlex
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import unquote, urlsplit

from flows.checkouts.checkout import Checkout
from flows.targets.target import Command
from warehouse.errors import RunError
from warehouse.git import ask_git

_STARTUP = str(Path(__file__).with_name("startup"))


def with_own_imports(command: Command, checkout: Checkout, report: Path) -> Command:
    """The command, set to import the checkout's code. `report` gets the modules that each Python has imported."""
    env = {
        "BENCHHOUSE_OWN_CODE": str(checkout.code),
        "BENCHHOUSE_OTHER_CODE": "\n".join(map(str, _other_copies(checkout))),
        "BENCHHOUSE_IMPORTS": str(report),
        "BENCHHOUSE_STARTUP": _STARTUP,
    }
    first = ":".join(filter(None, [_STARTUP, command.prepend.get("PYTHONPATH")]))
    # A command that sets the variable anew would drop our entry.
    script = re.sub(r"(?<![\w$'\"])PYTHONPATH=", 'PYTHONPATH="$BENCHHOUSE_STARTUP":', command.script)
    return replace(command, script=script, env={**command.env, **env}, prepend={**command.prepend, "PYTHONPATH": first})


def refuse_foreign_imports(checkout: Checkout, report: Path) -> None:
    """Fails if a module came from another copy of the repository, or from a package that was installed from one."""
    copies, installed = _other_copies(checkout), dict[Path, set[str]]()
    for name, file in _reported(report, "imported"):
        path = Path(os.path.realpath(checkout.folder / file))
        if packages := next((folder for folder in path.parents if folder.name.endswith("-packages")), None):
            installed.setdefault(packages, set()).add(name)
        elif _is_in_a_copy(path, checkout, copies) and not in_an_environment(path):
            raise _foreign(name, f"from {path}")
    for packages, names in installed.items():
        for distribution in distributions(path=[str(packages)]):
            with suppress(ValueError, LookupError):
                origin = json.loads(distribution.read_text("direct_url.json") or "{}")
                source = Path(os.path.realpath(unquote(urlsplit(origin["url"]).path)))
                if not origin.get("dir_info", {}).get("editable") and _is_in_a_copy(source, checkout, copies):
                    for name in names & {file.parts[0].partition(".")[0] for file in distribution.files or ()}:
                        raise _foreign(name, f"as it was installed from {shlex.quote(str(source))}")


def unbuilt_module(checkout: Checkout, report: Path) -> RunError | None:
    """The error for a module that Python missed in a private checkout, and that the user has as an ignored file.

    A package may fall back on slower code without it, as markupsafe does without its C extension.
    """
    for name, folder in _reported(report, "missed") if not checkout.revision.in_place else ():
        if (own := Path(os.path.realpath(checkout.folder / folder))).is_relative_to(checkout.root):
            for tree in checkout.worktrees:
                for file in (tree / own.relative_to(checkout.root)).glob(f"{glob.escape(name.rpartition('.')[2])}.*"):
                    if file.suffix in (".so", ".py") and ask_git(tree, "check-ignore", "--", str(file)):
                        return RunError(
                            f"Python looked for {name}, which you have built as {file} and the checkout lacks",
                            remedy='Add a `build` that makes it, such as "python setup.py build_ext --inplace", '
                            "or give each checkout an environment of its own, as `uv run` does."
                            + (" If it is the same for all commits, name it in `overlay`." * (file.suffix == ".py")),
                        )
    return None


def _reported(report: Path, kind: str) -> list[tuple[str, str]]:
    """Each module that was `imported`, with its file, or `missed`, with a folder in which it was looked for."""
    lines = set(os.fsdecode(report.read_bytes()).splitlines()) if report.exists() else set()
    return [(found[1], found[2]) for line in sorted(lines) if (found := re.fullmatch(f"{kind}\t(.*?)\t(.*)", line))]


def in_an_environment(path: Path) -> bool:
    """Whether the path belongs to a virtual or conda environment."""
    return any((folder / sign).exists() for folder in (path, *path.parents) for sign in ("pyvenv.cfg", "conda-meta"))


def _other_copies(checkout: Checkout) -> list[Path]:
    private = sorted(checkout.private_roots.iterdir()) if checkout.private_roots.is_dir() else []
    return [copy for copy in (*private, *checkout.worktrees) if copy != checkout.code]


def _is_in_a_copy(path: Path, checkout: Checkout, copies: list[Path]) -> bool:
    return not path.is_relative_to(checkout.code) and any(map(path.is_relative_to, copies))


def _foreign(module: str, where: str) -> RunError:
    return RunError(
        f"Python imported {module} {where}, which is not the commit that is measured",
        remedy="Give each checkout an environment of its own, as `uv run` does, or put its source first with "
        'prepend = { PYTHONPATH = "src" }.',
    )
