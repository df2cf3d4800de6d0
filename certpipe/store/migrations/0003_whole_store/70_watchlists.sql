-- By the ids that the market tables give them.
ALTER TABLE watchlists ADD COLUMN IF NOT EXISTS companies Array(String), ADD COLUMN IF NOT EXISTS labs Array(String);
