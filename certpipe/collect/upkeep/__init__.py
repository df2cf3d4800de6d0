"""Asking again about records that are already held, outside any walk."""
