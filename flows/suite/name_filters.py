"""What the placeholders of `run_only` stand for: benchmark names, in the forms that harnesses select by."""

import re
import shlex
import unicodedata
from collections.abc import Sequence

# ${name} is the shell's.
NAME_PLACEHOLDER = re.compile(r"(?<!\$)\{(regex|go_regex|names)\}")

# Only these are escaped. Google Benchmark uses POSIX's extended syntax, where a backslash before any other is an error.
_SPECIAL = re.compile(r"[\\.^$|?*+()[{]")
_AFTER_GO_FLAG = re.compile(r"((?<!\S)-(?:test\.)?bench(?:=|\s+))\{regex\}")
# Go leaves the suffix out where GOMAXPROCS is 1.
_GOMAXPROCS = re.compile(r"(.+?)(-(?:[2-9]|[1-9][0-9]+))?", re.DOTALL)
# Criterion cuts an id after 100 bytes, at a whole character, and numbers a title that it has used before.
_CRITERION_TITLE = re.compile(r"(.*?)(\.\.\.)?( #(?:[2-9]|[1-9][0-9]+))?", re.DOTALL)
_CRITERION_CUT_BYTES = range(97, 101)


def shell_words(names: Sequence[str]) -> dict[str, str]:
    """Each placeholder's text, quoted for the shell."""
    distinct = list(dict.fromkeys(names))
    return {
        "names": shlex.join(distinct),
        "regex": shlex.quote(regex(distinct)),
        "go_regex": shlex.quote(go_regex(distinct)),
    }


def with_go_syntax(command: str) -> str:
    """Turns {regex} after Go's -bench into {go_regex}, since a plain alternation would select nothing there."""
    return _AFTER_GO_FLAG.sub(r"\1{go_regex}", command)


def regex(names: Sequence[str]) -> str:
    """An anchored alternation that Rust, Go, Python and POSIX's extended syntax read alike."""
    return f"^({'|'.join(map(_ids_titled, _spellings(names)))})$"


def go_regex(names: Sequence[str]) -> str:
    """A value for -bench, which Go splits at bars and then at slashes, and matches level by level."""
    # Go goes by the first alternative that fits, and does not time a benchmark that only leads to a deeper one.
    return "|".join(map(_go_levels, sorted(_spellings(names), key=lambda name: name.count("/"))))


def _spellings(names: Sequence[str]) -> list[str]:
    """Names land with é as one character, and the harness may have it as two."""
    return list(dict.fromkeys(spelling for name in names for spelling in (name, unicodedata.normalize("NFD", name))))


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _ids_titled(name: str) -> str:
    """A pattern for the name, and for the id that Criterion would report under it: its filter sees only ids."""
    parts = _CRITERION_TITLE.fullmatch(name)
    assert parts
    start, dots, number = parts.groups("")
    if dots and len(start.encode()) in _CRITERION_CUT_BYTES:
        return f"{_escaped(start)}.+"
    return _escaped(start + dots) + (f"({number})?" if number else "")


def _go_levels(name: str) -> str:
    """A last -N is optional, as the name does not say whether Go added it or the benchmark did."""
    parts = _GOMAXPROCS.fullmatch(name)
    path, suffix = parts.groups("") if parts else (name, "")
    return "^" + "$/^".join(map(_escaped, path.split("/"))) + (f"({suffix})?$" if suffix else "$")
