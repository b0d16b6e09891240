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

_PATH = r"""(?:/|~/|\.\./)[^\s"'`:;&|<>(),]*"""
# What stands after > is only written to.
_NAMED = re.compile(rf"""(?<![\w./>~}}$:*-])(?<!> )(?:-[A-Za-z])?({_PATH})|(?<=\w:)({_PATH})""")
_CARGO_FOLDER = re.compile(
    rf"""(?:--target-dir[ =]|CARGO_\w*(?:TARGET|BUILD)_DIR=|(?:target|build)-dir ?= ?)["']*({_PATH})"""
)
_BUILD_FOLDER = re.compile(
    rf"""(?:(?<!\S)(?:-B ?|-o |--build |--root[ =]|--prefix[ =])|INSTALL_PREFIX=)["']?({_PATH})"""
)
_FIRST_WORD = re.compile(r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*([\w.+-]+)(?=\s|$)")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?[-?][^}]*)?\})")
_SEARCH_PATH = re.compile(r"(?:\w*(?:LIBRARY|INCLUDE|FRAMEWORK|PREFIX|CONFIG|LOAD|NODE)_|PYTHON|CLASS|C|GO)?PATH")
_SET_ANEW = re.compile(r"(?:OLD)?PWD|_|(?:CARGO|BENCHHOUSE)_\w+")
_BUILD_TREE_SIGNS = ("CMakeCache.txt", "CACHEDIR.TAG", "build.ninja")


def search_paths(checkout: Checkout) -> dict[str, str]:
    """For each inherited search path that names folders of the user's trees, the same folders in the checkout."""
    found = {}
    for name, value in os.environ.items():
        is_list = _SEARCH_PATH.fullmatch(name) or (name.endswith("PATH") and ":" in value)
        entries = [Path(os.path.realpath(entry)) for entry in value.split(":") if is_list and entry.startswith("/")]
        inside = [
            (path, tree) for path in entries if (tree := _tree_of(path, checkout)) and not in_an_environment(path)
        ]
        if inside:
            found[name] = ":".join(str(checkout.root / path.relative_to(tree)) for path, tree in inside)
    return found


def tree_variables(checkout: Checkout, texts: Sequence[str]) -> dict[str, str]:
    """The checkout, for each variable that holds the user's tree, as GITHUB_WORKSPACE does. A script may go there.

    Where the commands themselves use one, `refuse_other_code` sees what it leads to.
    """
    used = {found[1] or found[2] for text in texts for found in _VARIABLE.finditer(text)}
    paths = {name: value for name, value in _path_variables().items() if name not in (*used, "HOME")}
    return {
        name: str(checkout.root) for name, path in paths.items() if Path(os.path.realpath(path)) in checkout.worktrees
    }


def refuse_other_code(checkout: Checkout, texts: Sequence[str], cargo_folders: Sequence[Path]) -> None:
    """Raises if `texts`, the commands and settings, lead to other code or to the shared `cargo_folders`."""
    is_private = not checkout.revision.in_place
    for text in texts:
        for path in _paths_in(text, _CARGO_FOLDER, checkout):
            raise _shared(path)
        for path in _paths_in(text, _NAMED, checkout):
            if any(map(path.is_relative_to, cargo_folders)):
                raise _shared(path)
            if is_private and (tree := _tree_of(path, checkout)) and _is_code(path, tree):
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


def _path_variables() -> dict[str, str]:
    """The inherited variables that hold one absolute path, less those that a command gets anew."""
    return {
        name: value
        for name, value in os.environ.items()
        if value.startswith("/") and not _SET_ANEW.fullmatch(name) and not _SEARCH_PATH.fullmatch(name)
    }


def _paths_in(text: str, pattern: re.Pattern[str], checkout: Checkout) -> Iterator[Path]:
    """The paths in a command that lead outside the checkout, by way of variables and links too."""
    variables = _path_variables()
    text = _VARIABLE.sub(lambda found: variables.get(found[1] or found[2], found[0]), text)
    # The repository's own path may hold spaces.
    repository, stand_in = str(checkout.repository), "/\0"
    for found in pattern.finditer(text.replace(repository, stand_in)):
        spelt = found[found.lastindex or 0].replace(stand_in, repository)
        path = Path(os.path.normpath(checkout.folder / re.sub("^~", lambda _: str(Path.home()), spelt)))
        # An interpreter in an environment is a link to one outside it.
        path = (
            Path(os.path.realpath(path.parent), path.name) if in_an_environment(path) else Path(os.path.realpath(path))
        )
        if not path.is_relative_to(checkout.code) and (not spelt.startswith("..") or pattern is not _NAMED):
            yield path


def _tree_of(path: Path, checkout: Checkout) -> Path | None:
    return next((tree for tree in checkout.worktrees if path.is_relative_to(tree)), None)


def _is_code(path: Path, repository: Path) -> bool:
    """Whether it is tracked or built. Models and other data that git ignores may well be shared."""
    if ask_git(repository, "--literal-pathspecs", "ls-files", "--", str(path)):
        return True
    folders = [folder for folder in (path, *path.parents) if folder.is_relative_to(repository)]
    is_built = any((folder / sign).exists() for folder in folders for sign in _BUILD_TREE_SIGNS)
    return not in_an_environment(path) and (is_built or _is_program(path))


def _is_program(path: Path) -> bool:
    """Some file systems mark every file executable, so it must also start as a script, ELF or Mach-O file does."""
    if not (path.is_file() and os.access(path, os.X_OK | os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(4).startswith((b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"))


def _shared(path: Path) -> RunError:
    return RunError(
        f"every commit would be built in {path}, so one commit's build could run for another",
        remedy="Build inside the suite's folder, and name the program by a relative path.",
    )
