"""Collects the EAEU registries of conformity documents into ClickHouse."""

import sys

from certpipe.released.finder import OldPaths

sys.meta_path.insert(0, OldPaths())
