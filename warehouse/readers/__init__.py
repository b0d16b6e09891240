"""Bytes in, records and Polars frames out. Readers store nothing."""
