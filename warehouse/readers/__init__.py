"""Bytes in, records and Polars frames out. Readers store nothing.

A `source` undoes compression, encodings and the marks of terminals. `registry` picks the readers in `formats/` that
recognise it, and `reading` runs them and checks their `records`. The other modules serve these or several formats.
"""
