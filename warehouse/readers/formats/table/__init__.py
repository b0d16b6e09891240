"""The `table` format: CSV, TSV, JSON lines or Parquet with the columns benchmark, value and unit."""

from collections.abc import Iterator

from warehouse.readers.formats.table.detection import CUES, PARQUET_MAGIC, detect
from warehouse.readers.input.source import Source
from warehouse.readers.records import Reader, Record


def read(source: Source) -> Iterator[Record]:
    # Listing the formats must not import PyArrow.
    from warehouse.readers.formats.table.cases import read_table

    return read_table(source)


READER = Reader("table", detect, read, cues=(*CUES, PARQUET_MAGIC))
