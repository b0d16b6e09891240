"""Keeps cargo's build folder inside the checkout that is measured.

cargo takes checkouts that share a build folder for each other, and then one's binary runs for both.
"""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from flows.checkouts.checkout import Checkout
from warehouse.git import ask_git

_TARGET, _BUILD = "CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"
_VARIABLES = {_TARGET: _TARGET, "CARGO_BUILD_TARGET_DIR": _TARGET, _BUILD: _BUILD}
_CONFIG_KEYS = {"target-dir": _TARGET, "build-dir": _BUILD}


def shared_folders(checkout: Checkout, env: Mapping[str, str]) -> list[tuple[str, Path]]:
    """The build folders outside the checkout that cargo is told to use, each with the variable that overrules it."""
    named = [(variable, checkout.folder / env[name]) for name, variable in _VARIABLES.items() if env.get(name)]
    for file in _config_files(checkout, env):
        with suppress(OSError, ValueError, TypeError):
            build = tomllib.loads(file.read_text(encoding="utf-8")).get("build", {})
            folders = {key: build[key] for key in _CONFIG_KEYS if key in build}
            # A template stands for a folder that may be anywhere.
            named += [(_CONFIG_KEYS[k], Path("/", v) if "{" in v else file.parents[1] / v) for k, v in folders.items()]
    resolved = [(variable, Path(os.path.realpath(folder))) for variable, folder in named]
    return [(variable, folder) for variable, folder in resolved if not folder.is_relative_to(checkout.code)]


def _config_files(checkout: Checkout, env: Mapping[str, str]) -> Iterator[Path]:
    own = ask_git(checkout.code, "ls-files", "-z", "--", ":(glob)**/.cargo/config*") or ""
    yield from (checkout.code / name for name in own.split("\0") if name)
    cargo_home = Path(env.get("CARGO_HOME") or Path.home() / ".cargo")
    for folder in (*(parent / ".cargo" for parent in checkout.code.parents), cargo_home):
        yield from (folder / "config.toml", folder / "config")
