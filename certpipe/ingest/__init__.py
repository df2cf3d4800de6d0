"""Observations into the store: archive, parse, believe, log the change. It makes no request."""
