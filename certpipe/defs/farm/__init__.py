"""Runs on other machines, through Celery and Redis. Only this package needs the `farm` extra."""
