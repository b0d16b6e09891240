"""A suite as benchhouse.toml defines it."""
