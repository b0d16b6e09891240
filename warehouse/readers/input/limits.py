"""What input is refused. docs/formats.md states these."""

FILE_BYTES = 1 << 40
# A compressed file may grow to the larger of these two. Logs grow about 20 times.
EXPANDED_BYTES = 1 << 30
EXPANSION_RATIO = 500
LINE_BYTES = 64 << 20
# For formats that are read whole. Profile logs and traces are streamed.
TEXT_BYTES = 512 << 20
TABLE_ROWS = 5_000_000
JSON_DEPTH = 200
# Beyond this, sums of squares overflow.
LARGEST_NUMBER = 1e150


def readable(size: int) -> str:
    return f"{size >> 30:,} GiB" if size >= 1 << 30 else f"{size >> 20} MiB"
