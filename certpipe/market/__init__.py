"""Companies, bodies and labs, and the tables that market questions read."""
