"""Pure values and protocols, which every other package may import."""
