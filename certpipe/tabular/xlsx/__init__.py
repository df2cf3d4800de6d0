"""The inside of an xlsx. Its XML is edited as text, so that what we do not know stays as it is."""
