"""The built-in readers: one module a format, each with a `READER`."""
