"""Gives a new checkout the dependencies that cargo has compiled in an earlier one.

Only packages from outside the repository are copied, so nothing of another commit's own code comes along. cargo names
each unit by a hash of its version, features, flags and compiler, and builds anew whatever does not fit.
"""

import fcntl
import re
import shutil
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from flows.targets.files import files_under

_UNIT_HASH = re.compile(r"-([0-9a-f]{16})(?:\.|$)")


def copy_dependencies(earlier_roots: Iterable[Path], root: Path) -> None:
    """From the first of the earlier checkouts that has any."""
    if not (manifests := _manifests(root)):
        return
    for earlier in earlier_roots:
        targets = (earlier / manifest.parent / "target" for manifest in manifests)
        # With --target, a profile's folder is one level further down.
        profiles = [
            found.parent for t in targets for depth in ("*", "*/*") for found in t.glob(f"{depth}/.fingerprint")
        ]
        if profiles:
            # A copy that fails only costs a longer build.
            with suppress(OSError, ValueError, KeyError):
                own = _packages(earlier, _manifests(earlier)) | _packages(root, manifests)
                for profile in profiles:
                    _copy_profile(profile, root / profile.relative_to(earlier), own)
            return


def _manifests(root: Path) -> list[Path]:
    files = files_under(root, ".", skip=r"\.git|target|node_modules|\.venv")
    return [Path(file) for file in files if Path(file).name == "Cargo.toml"]


def _packages(root: Path, manifests: list[Path]) -> set[str]:
    tables = (tomllib.loads((root / manifest).read_text(encoding="utf-8")) for manifest in manifests)
    return {table["package"]["name"] for table in tables if "package" in table}


def _copy_profile(source: Path, target: Path, own_packages: set[str]) -> None:
    with (source / ".cargo-lock").open("rb") as lock:
        # cargo holds this while it builds there.
        fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        units = (unit.name.rpartition("-") for unit in (source / ".fingerprint").iterdir())
        hashes = {unit_hash for package, _, unit_hash in units if package not in own_packages}
        # The fingerprints come last, since they tell cargo that the rest is there.
        for kind in ("deps", "build", ".fingerprint"):
            (target / kind).mkdir(parents=True, exist_ok=True)
            for path in (source / kind).glob("*"):
                if (found := _UNIT_HASH.search(path.name)) and found[1] in hashes:
                    (shutil.copytree if path.is_dir() else shutil.copy2)(path, target / kind / path.name)
