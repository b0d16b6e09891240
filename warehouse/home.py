"""Where the warehouse and the current project are."""

import os
import re
from contextlib import suppress
from pathlib import Path

from warehouse.errors import StoreError

SUITE_FILE = "benchhouse.toml"
S3 = "s3://"

Home = str | os.PathLike[str] | None

# deltalake decodes %XX in a path twice and takes \ for /, and would write to another folder.
_UNUSABLE = re.compile(r"%[0-9A-Fa-f]{2}|[\\\x00-\x1f\x7f\ud800-\udfff]")
_S3_ADDRESS = re.compile(r"s3://[\w.-]+(/(?!\.+(/|$))[\w.=-]+)*", re.ASCII)


def project_folder() -> Path | None:
    """The nearest folder, from the current one upwards, that holds a benchhouse.toml."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / SUITE_FILE).is_file()), None)


def resolve_home(home: Home = None) -> str:
    """The given home, else $BENCHHOUSE_HOME, else .benchhouse in the project, else the user's data folder.

    The result is an absolute path or an s3:// address.
    """
    chosen = os.fspath(home or os.environ.get("BENCHHOUSE_HOME") or _default_home())
    # One slash is what pathlib leaves of an address.
    if re.match(r"[A-Za-z][\w+]+:/", chosen):
        return _checked_address(chosen.rstrip("/"))
    folder = os.path.realpath(os.path.expanduser(chosen))  # noqa: PTH111 (pathlib raises for an unknown ~user)
    if unusable := _UNUSABLE.search(folder):
        raise StoreError(
            f"a warehouse cannot be kept in a path that holds {unusable[0]!a}",
            source=folder.encode(errors="replace").decode(),
            remedy="Choose another folder with --home or BENCHHOUSE_HOME.",
        )
    return folder


def local_folder(home: Home = None) -> Path:
    """The folder on this machine for what belongs to a home: Prefect's database, worktrees, scratch files."""
    home = resolve_home(home)
    folder = _data_folder() / "s3" / home.removeprefix(S3).replace("/", "+") if home.startswith(S3) else Path(home)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # A folder that holds the user's own files must not be hidden from git.
        if not any(folder.iterdir()):
            (folder / ".gitignore").write_text("*\n")
    except OSError as error:
        raise StoreError(
            f"cannot create the warehouse: {'it is a file' if folder.is_file() else error.strerror}",
            source=str(folder),
            remedy="Choose a writable folder with --home or BENCHHOUSE_HOME.",
        ) from error
    return folder


def cache_folder() -> Path:
    """The user's folder for what can be made again. It belongs to no home, and lies in no project."""
    import platformdirs

    return Path(os.environ.get("BENCHHOUSE_CACHE_DIR") or platformdirs.user_cache_path("benchhouse")).resolve()


def keep_in_cache(path: Path, text: str) -> None:
    """Writes the file whole or not at all. A cache that cannot be written only costs time."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.urandom(8).hex()}")
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)


def dashboard_folder(home: Home = None) -> Path:
    return local_folder(home) / "dashboard"


def _default_home() -> Path:
    project = project_folder()
    return project / ".benchhouse" if project else _data_folder()


def _data_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("benchhouse")


def _checked_address(address: str) -> str:
    if not _S3_ADDRESS.fullmatch(address):
        raise StoreError(
            "a home is a folder or an address of the form s3://BUCKET/PREFIX",
            source=address,
            remedy="Use only letters, digits and . _ - = in the bucket and the prefix.",
        )
    return address
