"""Finds the documents of a registry that has no list, by asking for the next numbers of each body."""
