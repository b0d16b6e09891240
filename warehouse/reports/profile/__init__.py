"""Reports on op profiles."""
