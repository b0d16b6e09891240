"""Compares any two commits by runs in turns, here or on a worker, for bisections and investigations."""
