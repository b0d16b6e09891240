"""The kind of device behind the names that llama.cpp gives its backends."""

import re

_HOST_LIBRARIES = {"cpu", "blas", "openblas", "accelerate", "zendnn", "amx"}
_KINDS = {"mtl": "metal", "htp": "hexagon", "cann": "ascend", "hip": "rocm", "gpuopencl": "opencl"}


def kind_of(backends: str) -> str:
    """The kind of device: metal for `MTL,BLAS`. An unknown name stands for itself, so it is never the CPU."""
    names = {name.strip().lower() for name in re.split(r"[,+]", backends)} - _HOST_LIBRARIES - {""}
    kinds = {_KINDS.get(name, name) for name in names}
    # Release builds load RPC whether or not it is used.
    return "+".join(sorted(kinds - {"rpc"} or kinds)) or "cpu"
