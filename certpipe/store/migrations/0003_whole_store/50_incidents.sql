-- The causes that an incident has told of, and when each was last seen.
ALTER TABLE incident_log ADD COLUMN IF NOT EXISTS causes Map(String, DateTime64(6, 'UTC'));
