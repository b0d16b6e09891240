"""Prefect flows that build and run benchmark suites."""
