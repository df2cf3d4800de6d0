"""ClickHouse: the connection, the migrations, and a module for each table."""
