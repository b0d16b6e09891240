"""llama.cpp's llama-batched-bench, in markdown and JSON lines: a row for each number of parallel sequences.

The file's name sorts after llama_bench, so that a log with both keeps llama-bench as its default backend.
"""

from warehouse.readers.formats.llama_bench.phases import Program

READER = Program("llama-batched-bench", key="pl", param="n_parallel").reader
