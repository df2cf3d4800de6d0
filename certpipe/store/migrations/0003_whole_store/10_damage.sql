-- Format 2 called lost statuses in Russia mended with none of them back. The time 0 makes it a new entry.
INSERT INTO damaged_parts (table_name, part, detached_at, noticed_at)
SELECT table_name, part, 0, noticed_at FROM damaged_parts WHERE table_name = 'russian_statuses' AND bears_verdicts AND mended;
