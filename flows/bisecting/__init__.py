"""Finds the commit behind a step."""
