"""Finds the line that a shell, cargo, Go or llama.cpp prints when a benchmark program dies."""

import re

from warehouse.readers.input.source import Source
from warehouse.readers.records import Diagnostic

CUES = (
    *("Segmentation fault", "core dumped", "Illegal instruction", "Bus error", "Killed", "terminate called"),
    *("bench failed", "didn't exit successfully", "panic: ", "failed to run ", "GGML_ASSERT", "CUDA error"),
)
_CRASH = re.compile(
    r"(?:^|: +(?:line \d+: +)?\d+ )(?:Segmentation fault|Illegal instruction|Bus error|Killed|Aborted)"
    r"(?:$|: \d| +\(core|  +\S)"
    r"|^terminate called |error: bench failed|^ *process didn't exit successfully|^panic: "
    r"|error: failed to run (?:gen|prompt|depth)|^\S+:\d+: (?:GGML_ASSERT\(|CUDA error)"
)


def crash_in(source: Source) -> Diagnostic | None:
    """The results before a crash stand, but those after it are missing, so it counts as a benchmark that failed."""
    if source.is_folder or not source.mentions(*CUES) or not any(map(_CRASH.search, source.lines_with(CUES))):
        return None
    line = next((number for number, line in source.lines(CUES) if _CRASH.search(line)), None)
    return Diagnostic("the program crashed here, so results may be missing", line, failed_benchmark="(the program)")
