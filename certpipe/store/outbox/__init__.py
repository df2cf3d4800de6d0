"""What people are told: incidents, and the news of watchlists."""
