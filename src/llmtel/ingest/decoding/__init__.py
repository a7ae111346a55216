"""Bytes to records: decompresses a file, detects its format, and cuts it into splits of JSON Lines."""
