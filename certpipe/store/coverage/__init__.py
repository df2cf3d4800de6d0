"""How far collection has got, and the evidence for that."""
