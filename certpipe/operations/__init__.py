"""What a user can ask for, a function each. Every door calls these, so they print nothing."""
