"""What `llmtel inspect` reports: the fields that files hold, the metrics those give, and settings to try."""
