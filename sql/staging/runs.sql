-- One row a run: one backend measured once by a flow, or one ingested file or folder.
CREATE VIEW runs AS
SELECT * EXCLUDE (given)
FROM stored_runs;
