"""Layer paths: what encloses an op, outermost first, joined by `/`. A path is the same in every step and run."""

import re
from collections.abc import Iterable

_PROFILER_STEP = re.compile(r"ProfilerStep(?:#\d+|\*)")
# What torch.autograd.profiler.emit_nvtx appends to a name.
_CALL_DETAILS = re.compile(r", (?:(?:stashed[ _])?seq|op_id|sizes|input_op_ids) ?= ?[^/]*")
_OPERATOR = re.compile(r"[a-z_][a-z\d_]*::")
_LOOP_COUNTER = re.compile(r"((?:.*[\s_.])?(?:step|iter|iteration|epoch))[\s_#:=]*\d+", re.IGNORECASE)
# torch.compile names this range by the hash of the graph.
_COMPILED_GRAPH = re.compile(r"## Call (CompiledFxGraph) \w+ ##")


def is_profiler_step(name: str) -> bool:
    return bool(_PROFILER_STEP.fullmatch(name))


def layer_name(range_name: str) -> str | None:
    """A range's part of a path: its name without what changes from call to call. None if nothing is left."""
    name = _CALL_DETAILS.sub("", range_name).strip().strip("/")
    if found := _LOOP_COUNTER.fullmatch(name) or _COMPILED_GRAPH.fullmatch(name):
        return found[1]
    return None if is_profiler_step(name) else name or None


def operator_name(range_name: str) -> str | None:
    """The PyTorch operator that an NVTX range of `emit_nvtx` stands for; None for any other range."""
    name, details = _CALL_DETAILS.subn("", range_name)
    return name if details and _OPERATOR.match(name) else None


def layer_path(ranges: Iterable[str]) -> str | None:
    return "/".join(filter(None, map(layer_name, ranges))) or None


def without_ranges(written: str) -> tuple[str, str]:
    """Splits `range/kernel`, as Nsight's tools name a kernel on request. A slash in a C++ signature is an operator."""
    ranges, _, kernel = written.rpartition("/")
    is_signature = ranges.endswith("operator") or ranges.count("<") > ranges.count(">") or not kernel
    return ("", written) if is_signature else (ranges, kernel)


def node_path(name: str) -> str | None:
    """The path of a graph's node. Exporters name one by its modules, as in `/layers.2/linear1/MatMul`."""
    return name.strip().strip("/") or None
