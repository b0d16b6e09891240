"""Where a benchmark runs: on this machine, over ssh, or on a phone."""
