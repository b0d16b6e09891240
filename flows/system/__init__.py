"""This machine's processes, locks and terminal."""
