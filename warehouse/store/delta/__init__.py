"""The Delta log and its Parquet files: reading a snapshot, and committing a change."""
