-- A check looks for a maker's other documents by a word of its name.
ALTER TABLE record_versions ADD INDEX IF NOT EXISTS by_maker
    replaceRegexpAll(replaceAll(lowerUTF8(manufacturer_name), 'ё', 'е'), '[^\\pL\\pN]+', ' ') TYPE text(tokenizer = splitByNonAlpha);
