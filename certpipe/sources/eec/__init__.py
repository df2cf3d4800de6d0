"""The Eurasian Economic Commission's record model, which Belarus and the shared register both publish."""
