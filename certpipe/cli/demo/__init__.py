"""The demo: the real pipeline against the simulator."""
