"""The analyst's answers: the list check, search and export."""
