"""Finds which of many short texts occur in a block of input."""

from collections.abc import Collection
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import hyperscan

# Below this, a pass for each cue is quicker than compiling them all into one.
_WORTH_COMPILING_BYTES = 256 << 10


def occurring(cues: Collection[str], utf8: bytes) -> set[str]:
    if len(utf8) < _WORTH_COMPILING_BYTES or len(cues) < 2:
        return {cue for cue in cues if cue.encode() in utf8}
    import hyperscan

    numbered, found = tuple(cues), set()
    compiled = _compiled(numbered)
    # Threads cannot share a scratch space.
    compiled.scan(utf8, lambda number, *_: found.add(numbered[number]), scratch=hyperscan.Scratch(compiled))
    return found


@lru_cache(maxsize=32)
def _compiled(cues: tuple[str, ...]) -> "hyperscan.Database":
    import hyperscan

    compiled, literals = hyperscan.Database(), [cue.encode() for cue in cues]
    compiled.compile(literals, ids=list(range(len(cues))), flags=hyperscan.HS_FLAG_SINGLEMATCH, literal=True)
    return compiled
