"""What people read: the state of collection, its checks and alerts, and the analyst's answers."""
