"""Makes Python import the code of the checkout that is measured. startup/sitecustomize.py does that inside Python."""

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

_STARTUP = str(Path(__file__).with_name("startup"))


def with_own_imports(command: Command, checkout: Checkout, report: Path) -> Command:
    """The command, set to import the checkout's code. `report` gets the modules that each Python has imported."""
    env = {
        "BENCHHOUSE_OWN_CODE": str(_own_code(checkout)),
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
    lines = os.fsdecode(report.read_bytes()).splitlines() if report.exists() else []
    copies, installed = _other_copies(checkout), dict[Path, set[str]]()
    for name, _, file in (line.partition("\t") for line in set(lines)):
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


def in_an_environment(path: Path) -> bool:
    """Whether the path belongs to a virtual or conda environment."""
    return any((folder / sign).exists() for folder in (path, *path.parents) for sign in ("pyvenv.cfg", "conda-meta"))


def _own_code(checkout: Checkout) -> Path:
    return checkout.repository if checkout.revision.in_place else checkout.root


def _other_copies(checkout: Checkout) -> list[Path]:
    private = sorted(checkout.private_roots.iterdir()) if checkout.private_roots.is_dir() else []
    return [copy for copy in (*private, checkout.repository) if copy != _own_code(checkout)]


def _is_in_a_copy(path: Path, checkout: Checkout, copies: list[Path]) -> bool:
    return not path.is_relative_to(_own_code(checkout)) and any(map(path.is_relative_to, copies))


def _foreign(module: str, where: str) -> RunError:
    return RunError(
        f"Python imported {module} {where}, which is not the commit that is measured",
        remedy="Give each checkout an environment of its own, as `uv run` does, or put its source first with "
        'prepend = { PYTHONPATH = "src" }.',
    )
