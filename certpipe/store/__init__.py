"""ClickHouse. Each table is declared in `tables`, and has a module in the folder of its part."""
