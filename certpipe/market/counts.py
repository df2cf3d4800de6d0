"""The market's size by month, split by one field of the documents."""

from certpipe.store.market.counts import Scope, counts

__all__ = ["Scope", "counts"]
