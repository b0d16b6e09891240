"""Refuses commands whose absolute paths lead out of a private checkout, to other code or to a shared build."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from flows.checkouts.checkout import Checkout
from flows.isolation.python import in_an_environment
from warehouse.errors import RunError
from warehouse.git import ask_git

_PATH = r"""(?:/|~/|\$HOME/|\$\{HOME\}/|\.\./)[^\s"'`:;&|<>(),]*"""
# What stands after > is only written to.
_NAMED = re.compile(rf"""(?<![\w./>~}}$:*-])(?<!> )(?:-[A-Za-z])?({_PATH})|(?<=\w:)({_PATH})""")
_CARGO_FOLDER = re.compile(
    rf"""(?:--target-dir[ =]|CARGO_\w*(?:TARGET|BUILD)_DIR=|(?:target|build)-dir ?= ?)["']*({_PATH})"""
)
_BUILD_FOLDER = re.compile(
    rf"""(?:(?<!\S)(?:-B ?|-o |--build |--root[ =]|--prefix[ =])|INSTALL_PREFIX=)["']?({_PATH})"""
)
_FIRST_WORD = re.compile(r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*([\w.+-]+)(?=\s|$)")
_BUILD_TREE_SIGNS = ("CMakeCache.txt", "CACHEDIR.TAG", "build.ninja")


def search_paths(checkout: Checkout) -> dict[str, str]:
    """For each inherited search path that names folders of the user's tree, the same folders in the checkout."""
    found = {}
    for name, value in os.environ.items():
        entries = [Path(entry) for entry in value.split(":") if entry.startswith("/")] if name.endswith("PATH") else []
        if inside := [
            path for path in entries if path.is_relative_to(checkout.repository) and not in_an_environment(path)
        ]:
            found[name] = ":".join(str(checkout.root / path.relative_to(checkout.repository)) for path in inside)
    return found


def refuse_other_code(checkout: Checkout, texts: Sequence[str], cargo_folders: Sequence[Path]) -> None:
    """Raises if `texts`, the commands and settings, lead to other code or to the shared `cargo_folders`."""
    for text in texts:
        for path in _paths_in(text, _CARGO_FOLDER, checkout):
            raise _shared(path)
        for path in _paths_in(text, _NAMED, checkout):
            if any(map(path.is_relative_to, cargo_folders)):
                raise _shared(path)
            if path.is_relative_to(checkout.repository) and _is_code(path, checkout.repository):
                raise RunError(
                    f"{path} is in your own folder, so it is not the commit that is to be measured",
                    remedy="Write the path relative to benchhouse.toml. What every commit is to share belongs outside "
                    "the repository.",
                )


def programs_outside(checkout: Checkout, run: Sequence[str], env: Mapping[str, str]) -> list[Path]:
    """The files outside the checkout that run commands name, or start by way of PATH."""
    started = (shutil.which(word, path=env.get("PATH")) for text in run for word in _FIRST_WORD.findall(text))
    named = (path for text in (*run, *filter(None, started)) for path in _paths_in(text, _NAMED, checkout))
    return [path for path in named if not path.is_dir() and not path.is_relative_to("/dev")]


def refuse_shared_build(
    checkout: Checkout, build: Sequence[str], run: Sequence[str], rewritten: Sequence[Path]
) -> None:
    """Raises if commits that run in turns would share a build. `rewritten` are programs that it changed."""
    used = [path for text in run for path in _paths_in(text, _NAMED, checkout)]
    outputs = (folder for text in build for folder in _paths_in(text, _BUILD_FOLDER, checkout))
    for path in (*rewritten, *(folder for folder in outputs if any(path.is_relative_to(folder) for path in used))):
        raise _shared(path)


def _paths_in(text: str, pattern: re.Pattern[str], checkout: Checkout) -> Iterator[Path]:
    """Those that lie outside the checkout."""
    # The repository's own path may hold spaces.
    repository = str(checkout.repository)
    stand_in = "/\0"
    for found in pattern.finditer(text.replace(repository, stand_in)):
        spelt = re.sub(r"^(~|\$HOME|\$\{HOME\})", lambda _: str(Path.home()), found[found.lastindex or 0])
        # An interpreter in an environment is a link to one outside it.
        path = Path(os.path.normpath(checkout.folder / spelt.replace(stand_in, repository)))
        path = Path(os.path.realpath(path.parent), path.name)
        if not path.is_relative_to(checkout.root) and (not spelt.startswith("..") or pattern is not _NAMED):
            yield path


def _is_code(path: Path, repository: Path) -> bool:
    """Whether it is tracked or built. Models and other data that git ignores may well be shared."""
    if ask_git(repository, "--literal-pathspecs", "ls-files", "--", str(path)):
        return True
    folders = [folder for folder in (path, *path.parents) if folder.is_relative_to(repository)]
    is_built = any((folder / sign).exists() for folder in folders for sign in _BUILD_TREE_SIGNS)
    return not in_an_environment(path) and (is_built or (path.is_file() and os.access(path, os.X_OK)))


def _shared(path: Path) -> RunError:
    return RunError(
        f"every commit would be built in {path}, so one commit's build could run for another",
        remedy="Build inside the suite's folder, and name the program by a relative path.",
    )
