"""Turns the checks' findings into few messages, and gets those delivered."""
