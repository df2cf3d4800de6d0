"""The embedded store: one process owns the data folder, and answers ClickHouse's HTTP protocol on loopback."""
