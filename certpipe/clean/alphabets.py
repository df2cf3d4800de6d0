"""The letters whose capitals look alike in Latin and in Cyrillic, so that typists mix them."""

LATIN_TWINS, CYRILLIC_TWINS = "abekmhopctyx", "авекмнорстух"
TO_LATIN, TO_CYRILLIC = str.maketrans(CYRILLIC_TWINS, LATIN_TWINS), str.maketrans(LATIN_TWINS, CYRILLIC_TWINS)
