"""The connection to ClickHouse, and the embedded store."""
