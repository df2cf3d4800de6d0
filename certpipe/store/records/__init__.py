"""The records that the facts give, their history, and the ids that gave none."""
