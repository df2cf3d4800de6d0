-- One row: the times for which a status is fresh enough. A later one came from a wrong clock.
CREATE OR REPLACE VIEW fresh_period AS
SELECT now64(6, 'UTC') - INTERVAL 14 DAY AS since, now64(6, 'UTC') + INTERVAL 10 MINUTE AS until;
