"""What registries, feeds and files have said, as it came."""
