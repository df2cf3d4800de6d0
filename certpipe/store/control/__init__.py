"""What people have set, and what running processes share."""
