"""Checks a commit out into a repository of its own, which borrows the user's objects and leaves no trace in theirs.

`git worktree` would leave traces, and `git clone --shared` does not borrow from a shallow clone.
"""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path

from warehouse.errors import RunError
from warehouse.git import ask_git, run_git
from warehouse.reports.text import first_few

# These settings of the user's would write to their repository, or leave files out.
_OVERRIDDEN = (
    "core.hooksPath=/dev/null",
    "core.bare=false",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "index.sparse=false",
    "submodule.recurse=false",
)
_LFS_POINTER = b"version https://git-lfs"


def check_out(repository: Path, sha: str, root: Path) -> None:
    """Makes `root` hold the commit and its submodules. That undoes whatever a build did to tracked files."""
    _check_out(_git_dir_of(repository), repository, sha, root)


def _git_dir_of(folder: Path) -> Path:
    return Path(_git(folder, "rev-parse", "--absolute-git-dir"))


def _check_out(git_dir: Path, their_tree: Path, sha: str, root: Path) -> None:
    root.mkdir(parents=True, exist_ok=True)
    # With the user's git folder, files go through the filters of their config, and LFS finds its store.
    theirs = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(root), "GIT_INDEX_FILE": str(root / ".git" / "index")}
    if not (root / ".git" / "HEAD").exists():
        _create(root, theirs)
    # Unless a filter is required, git takes the stored bytes for the file when the filter fails.
    filters = re.findall(
        r"^(filter\..+?)\.(?:smudge|process) ",
        run_git(root, "config", "--get-regexp", "^filter", env=theirs).stdout,
        re.M,
    )
    required = [word for name in filters for word in ("-c", f"{name}.required=true")]
    _git(root, *required, "read-tree", "--reset", "-u", sha, env=theirs | {"GIT_LFS_SKIP_SMUDGE": "0"})
    _git(root, "update-ref", "--no-deref", "HEAD", sha)
    _refuse_pointers(root, their_tree)
    for name, path, commit in _submodules(root):
        _check_out_submodule(root, their_tree, theirs, name, path, commit)


def _create(root: Path, theirs: Mapping[str, str]) -> None:
    def source(*arguments: str) -> str:
        return run_git(root, *arguments, env=theirs).stdout.strip()

    _git(root, "init", "--template=", f"--object-format={source('rev-parse', '--show-object-format')}")
    common, ours = root / source("rev-parse", "--git-common-dir"), root / ".git"
    (ours / "objects/info/alternates").write_text(f"{common / 'objects'}\n")
    if (common / "shallow").exists():
        shutil.copyfile(common / "shallow", ours / "shallow")
    # Builds ask `git describe` for their version, and submodules may be relative to the origin.
    if tags := source("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"):
        (ours / "packed-refs").write_text(f"{tags}\n")
    _git(
        root,
        "remote",
        "add",
        "--",
        "origin",
        source("remote", "get-url", "origin") or str(common).removesuffix("/.git"),
    )


def _refuse_pointers(root: Path, their_tree: Path) -> None:
    """A pointer will do only for a file that the user has not fetched either."""
    in_lfs = _git(root, "ls-files", "-z", "--", ":(attr:filter=lfs)").split("\0")
    if pointers := [name for name in in_lfs if _is_pointer(root / name) and not _is_pointer(their_tree / name)]:
        shutil.rmtree(root)
        raise RunError(
            f"git left LFS pointers in place of {first_few(pointers)}",
            source=str(their_tree),
            remedy="Install git-lfs, and run `git lfs install --local --force` there.",
        )


def _is_pointer(path: Path) -> bool:
    return path.is_file() and path.stat().st_size < 1024 and path.read_bytes().startswith(_LFS_POINTER)


def _submodules(root: Path) -> Iterator[tuple[str, str, str]]:
    """The name, path and commit of each."""
    listed = ask_git(root, "config", "--file=.gitmodules", "-z", "--get-regexp", r"^submodule\..*\.path$") or ""
    for name, path in re.findall(r"submodule\.([^\n]+)\.path\n([^\0]+)", listed):
        entry = run_git(root, "--literal-pathspecs", "ls-files", "--stage", "--", path).stdout.split()
        if entry[:1] == ["160000"] and ".." not in Path(name).parts:
            yield name, path, entry[1]


def _check_out_submodule(
    root: Path, their_tree: Path, theirs: Mapping[str, str], name: str, path: str, commit: str
) -> None:
    """From the user's copy if that has the commit, which may not have been pushed. Else from its remote."""
    common = root / _git(root, "rev-parse", "--git-common-dir", env=theirs)
    copies = [Path(theirs["GIT_DIR"], "modules", name), common / "modules" / name]
    copies += [_git_dir_of(their_tree / path)] if (their_tree / path / ".git").exists() else []
    # A .git that is a file shows that `git submodule` has made this one before.
    for copy in copies if not (root / path / ".git").is_file() else ():
        in_copy = {"GIT_DIR": str(copy), "GIT_WORK_TREE": str(root)}
        if copy.is_dir() and not run_git(root, "cat-file", "-e", f"{commit}^{{tree}}", env=in_copy).returncode:
            _check_out(copy, their_tree / path, commit, root / path)
            return
    # The user's config may name a mirror, or hold the credentials that CI has put there.
    wanted = r"^(url|http|credential|protocol|filter|submodule)\.|^core\.sshcommand$"
    settings = re.findall(
        r"([^\0\n]+)\n([^\0]*)", run_git(root, "config", "-z", "--get-regexp", wanted, env=theirs).stdout
    )
    env = {"GIT_CONFIG_COUNT": str(len(settings)), "GIT_TERMINAL_PROMPT": "0"}
    for number, (key, value) in enumerate(settings):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    update = ("--literal-pathspecs", "submodule", "update", "--init", "--force", "--recursive", "--", path)
    # The user does without one that they have left empty, so it need not be reachable.
    with (
        suppress(RunError) if (their_tree / path).is_dir() and not any((their_tree / path).iterdir()) else nullcontext()
    ):
        _git(root, *update, env=env)
    if (root / path / ".git").exists():
        _refuse_pointers(root / path, their_tree / path)


def _git(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> str:
    done = run_git(folder, *(word for setting in _OVERRIDDEN for word in ("-c", setting)), *arguments, env=env)
    if done.returncode:
        raise RunError(f"git cannot check the commit out: {done.stderr.strip()}", source=str(folder))
    return done.stdout.strip()
