"""Runs one load: scans the files for new data, has workers write it as Parquet, and reports the result."""
