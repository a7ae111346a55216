"""What llmtel refuses to read. Each limit is far above real use, and low enough that no sum overflows."""

MAX_RECORD_BYTES = 100 * 2**20
MAX_NESTING = 200
MAX_EXPANSION = 500
"""Decompressed bytes per compressed byte, once a file has given `EXPANSION_GRACE_BYTES`."""
EXPANSION_GRACE_BYTES = 64 * 2**20

MAX_LABEL_CHARS = 1000
MAX_TAGS = 100
MAX_COUNT = 10**9
MAX_MILLISECONDS = 30 * 86_400_000
MAX_VALUE = 1e15
FIRST_YEAR, LAST_YEAR = 2000, 2099

# How much one worker holds at a time.
SPLIT_BYTES = 24 * 2**20
SPLIT_RECORDS = 100_000
