-- One row a line that was skipped or doubted.
CREATE VIEW diagnostics AS
SELECT * FROM stored_diagnostics;
