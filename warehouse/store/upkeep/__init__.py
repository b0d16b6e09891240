"""Merging, cleaning up, forgetting, exporting and importing."""
