"""The one way in: `ingest` and the flows both stage sources here and commit the landing."""
