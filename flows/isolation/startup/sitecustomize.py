"""Python runs this as it starts, since benchhouse has put this folder on PYTHONPATH. It must run on Python 3.6.

It points the search path and editable installs at the checkout that is measured, wherever they name another copy of the
repository. At exit it lists the modules that were imported or missed, for flows/isolation/python.py to judge.
"""

import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# pathlib takes milliseconds to import, which a benchmark would measure.
# ruff: noqa: PTH120, PTH123

HERE = os.path.dirname(__file__)
OWN = os.environ.get("BENCHHOUSE_OWN_CODE", "")
COPIES = [path for path in os.environ.get("BENCHHOUSE_OTHER_CODE", "").split("\n") if path]
REPORT = os.environ.get("BENCHHOUSE_IMPORTS")


def is_under(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder + "/")


def in_own_code(path: str) -> str:
    """The same place in the measured checkout, if the path is source code in another copy."""
    if "-packages" in path or (sys.prefix not in COPIES and is_under(path, sys.base_prefix + "/lib")):
        return path
    real = os.path.realpath(path)
    for copy in COPIES:
        if is_under(real, copy) and not is_under(real, OWN):
            return OWN + real[len(copy) :]
    return path


class Misses:
    """The last of Python's finders, so it is asked only for modules that no other has. It notes them."""

    seen: "set[tuple[str, str]]" = set()  # noqa: RUF012

    @classmethod
    def find_spec(cls, name: str, folders: "Sequence[str] | None" = None, target: object = None) -> None:
        cls.seen.update((name, str(folder)) for folder in (sys.path if folders is None else folders))


def report() -> None:
    names = [name for name in list(sys.modules) if "." not in name]
    files = [(name, getattr(sys.modules[name], "__dict__", {}).get("__file__")) for name in names]
    lines = [f"imported\t{name}\t{file}\n" for name, file in files if isinstance(file, str)]
    lines += [f"missed\t{name}\t{folder}\n" for name, folder in Misses.seen if name not in sys.modules]
    try:
        with open(REPORT or os.devnull, "ab") as listing:
            listing.write(os.fsencode("".join(lines)))
    except OSError:
        pass


def main() -> None:
    sys.path[:] = [in_own_code(entry) for entry in sys.path if entry != HERE]
    for name, module in list(sys.modules.items()):
        # setuptools installs a finder with the folder of each package.
        if name.startswith("__editable___"):
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: in_own_code(folder) for package, folder in mapping.items()})
            for folders in getattr(module, "NAMESPACES", {}).values():
                folders[:] = map(in_own_code, folders)
    sys.meta_path.append(Misses)
    atexit.register(report)
    # The installation may have a sitecustomize of its own, which this one has hidden.
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = ours


if OWN:
    main()
