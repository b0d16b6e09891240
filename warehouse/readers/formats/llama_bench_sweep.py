"""ik_llama.cpp's llama-sweep-bench, in markdown and JSON lines: a row for each depth of the context.

The file's name sorts after llama_bench, so that a log with both keeps llama-bench as its default backend.
"""

from warehouse.readers.formats.llama_bench.phases import Program

READER = Program("llama-sweep-bench", key="n_kv", param="n_depth").reader
