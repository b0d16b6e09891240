"""The parts of the backfill flow."""
