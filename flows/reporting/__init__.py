"""What a flow says once its runs have landed: artifacts, verdicts and alerts."""
