"""Numbers, companies, codes, countries and identity papers: pure functions on text."""
