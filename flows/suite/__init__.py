"""A suite as benchhouse.toml defines it, at the commit to be measured."""
