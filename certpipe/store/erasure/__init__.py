"""Finds an erased person, and removes them."""
