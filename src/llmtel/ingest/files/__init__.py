"""Finding files: which logs the sources name, on disk or in object storage, and how far each was read."""
