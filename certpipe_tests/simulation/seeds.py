"""CERTPIPE_TEST_SEEDS picks the seeds, as `17,40` or `0-999`. A failing test's name holds its seed."""

import os

_RANGES = [part.partition("-") for part in os.environ.get("CERTPIPE_TEST_SEEDS", "0-7").split(",")]
SEEDS = [seed for first, _, last in _RANGES for seed in range(int(first), int(last or first) + 1)]
