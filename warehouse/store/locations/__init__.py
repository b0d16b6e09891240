"""Where a warehouse's files are: a folder or a bucket."""
