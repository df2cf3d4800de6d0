"""The state of collection: its health checks, incidents and alerts."""
