"""The kind of device behind the names that llama.cpp gives its backends."""

import re

_HOST_LIBRARIES = {"cpu", "blas", "openblas", "accelerate", "zendnn", "amx"}
_KINDS = {"mtl": "metal", "htp": "hexagon", "cann": "ascend", "hip": "rocm", "gpuopencl": "opencl"}


def kind_of(backends: str) -> str:
    """`MTL,BLAS` is metal. A name that is not known stands for itself, so that it is never taken for the CPU."""
    names = {name.strip().lower() for name in re.split(r"[,+]", backends)} - _HOST_LIBRARIES - {""}
    kinds = {_KINDS.get(name, name) for name in names}
    # Release builds load RPC whether or not it is used.
    return "+".join(sorted(kinds - {"rpc"} or kinds)) or "cpu"
