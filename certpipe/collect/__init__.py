"""Walking a registry, committing what it shows, and judging whether a partition is whole."""
