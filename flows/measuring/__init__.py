"""One backend from build to landing."""
