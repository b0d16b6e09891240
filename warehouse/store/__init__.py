"""Parquet files under one Delta Lake log."""
