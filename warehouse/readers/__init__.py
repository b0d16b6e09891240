"""Bytes in, records and Polars frames out. Readers store nothing.

`input/` turns a file into clean lines, `registry` picks the readers in `formats/` that recognise it, and `reading`
runs them and checks their `records`. `parsing/` has what several formats share.
"""
