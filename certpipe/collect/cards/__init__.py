"""From the rows that a walker finds to their cards in the store."""
