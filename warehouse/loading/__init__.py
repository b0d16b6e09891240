"""The one way in: `ingest` and the flows both read sources into a landing here and commit the landing."""
