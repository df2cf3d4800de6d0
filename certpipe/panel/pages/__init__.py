"""A module for each part of the panel. Each lists its `PAGES`."""
