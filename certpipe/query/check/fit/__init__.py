"""Whether a document covers the user's goods. All here is pure, but `suggestions`."""
