"""Collects the EAEU registries of conformity documents into ClickHouse."""
