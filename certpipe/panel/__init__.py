"""The control panel: pages rendered on the server, with no script and nothing from other hosts."""

from certpipe.panel.app import build_app, serve

__all__ = ["build_app", "serve"]
