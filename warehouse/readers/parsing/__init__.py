"""Parsers that several formats share: CSV, JSON in a log, numbers and fields."""
