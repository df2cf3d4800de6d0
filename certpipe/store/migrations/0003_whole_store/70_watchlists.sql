-- By the ids that the market tables give them.
ALTER TABLE watchlists ADD COLUMN IF NOT EXISTS companies Array(String), ADD COLUMN IF NOT EXISTS labs Array(String);
-- The keys whose documents had no known status at the list's last run.
ALTER TABLE watchlists ADD COLUMN IF NOT EXISTS unstated Array(String);
