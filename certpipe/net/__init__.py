"""Proxies, their health, the throttle and retries: everything between a source and the wire."""
