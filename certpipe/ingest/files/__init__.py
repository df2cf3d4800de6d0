"""A file's lines, as observations."""
