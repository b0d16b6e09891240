"""The live dashboard. Only starting.py imports Prefect, so the rest also serves without it."""
