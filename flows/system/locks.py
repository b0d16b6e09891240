"""Locks on this machine. They hold across users and warehouses, and die with their holder.

They are plain flock(2) locks, so that flock(1) takes the same ones for a flow that comes in over ssh.
"""

import fcntl
import getpass
import os
import socket
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from warehouse.errors import RunError

FOLDER_VARIABLE = "BENCHHOUSE_LOCK_DIR"
# Not $TMPDIR, which differs between users.
DEFAULT_FOLDER = "/tmp/benchhouse-locks"


def _folder() -> Path:
    folder = Path(os.environ.get(FOLDER_VARIABLE) or DEFAULT_FOLDER)
    with suppress(FileExistsError):
        folder.mkdir(parents=True)
        folder.chmod(0o1777)
    return folder


def _open(path: Path) -> int:
    # In a sticky folder, Linux refuses O_CREAT on another user's file.
    with suppress(FileExistsError):
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL)
        os.fchmod(descriptor, 0o666)
        return descriptor
    # NFS grants an exclusive lock only on a file that is open for writing. Other file systems also do for reading.
    with suppress(PermissionError):
        return os.open(path, os.O_RDWR | os.O_NOFOLLOW)
    return os.open(path, os.O_RDONLY | os.O_NOFOLLOW)


def signature(purpose: str) -> str:
    """How a holder describes itself to those who wait."""
    try:
        user = getpass.getuser()
    except (KeyError, OSError):
        user = f"user {os.getuid()}"
    return f"{purpose} (process {os.getpid()} of {user} on {socket.gethostname()})"


def try_lock(name: str, purpose: str, *, shared: bool = False) -> ExitStack | None:
    """The held lock, released by closing it, or None if it is taken."""
    with ExitStack() as stack:
        try:
            descriptor = _open(_folder() / f"{name}.lock")
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        except OSError as error:
            raise RunError(f"cannot lock: {error}", remedy=f"Point {FOLDER_VARIABLE} at a writable folder.") from None
        note = _folder() / f"{name}.{os.getpid()}.holder"
        with suppress(OSError):
            note.unlink(missing_ok=True)
            with note.open("x") as file:
                file.write(signature(purpose) + "\n")
            stack.callback(note.unlink, missing_ok=True)
        return stack.pop_all()


def holders(name: str) -> list[str]:
    found = []
    for note in _folder().glob(f"{name}.*.holder"):
        with suppress(OSError, ValueError, psutil.NoSuchProcess):
            pid = int(note.suffixes[-2][1:])
            if not psutil.pid_exists(pid):
                note.unlink()
            elif psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                found.append(note.read_text(errors="replace").strip())
    return found
