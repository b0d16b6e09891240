"""`benchhouse serve`: suites as deployments, and the served dashboard."""
