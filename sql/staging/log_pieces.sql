-- Internal: one row a piece of a log that is kept with a run.
CREATE VIEW log_pieces AS
SELECT * FROM stored_sources
WHERE role != 'input';
