"""The Chrome traces that torch.profiler exports, and torch_npu's trace_view.json."""

from collections.abc import Iterator

from warehouse.readers.formats import onnxruntime_profile
from warehouse.readers.input.source import Source
from warehouse.readers.records import Reader, Record

_SURE_CUES = ('"cpu_op"', '"CPU functions"', '"Ascend Hardware"')
_OTHER_CATEGORIES = ('"Operator"', '"kernel"', '"Kernel"')


def detect(source: Source) -> bool:
    # The sure cues are known already, and the others cost a pass.
    if source.mentions(*_SURE_CUES):
        return True
    return source.mentions(*_OTHER_CATEGORIES) and not onnxruntime_profile.detect(source)


def read(source: Source) -> Iterator[Record]:
    # Listing the formats must not import Polars.
    from warehouse.readers.formats.torch_trace.ops import read_trace

    return read_trace(source)


READER = Reader("torch-trace", detect, read, backend="pytorch", cues=(*_SURE_CUES, '"traceEvents"'))
