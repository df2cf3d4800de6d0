"""Dagster's wiring. The logic lives in the layers below."""

import warnings

import dagster as dg

# Partitioned checks are a preview feature; the dependency is pinned to the minor version that they were tested with.
warnings.filterwarnings("ignore", category=dg.PreviewWarning)
warnings.filterwarnings("ignore", category=dg.BetaWarning)
