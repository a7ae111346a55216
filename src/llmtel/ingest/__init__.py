"""Reads log files into the store. `step.py` drives the stages: `files`, `decoding`, `vendors` and `rows`."""
