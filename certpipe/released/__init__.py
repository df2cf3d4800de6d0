"""Keeps the names of released versions working. Nothing else in certpipe imports from here."""
