-- One row a line that was skipped or doubted.
--
-- source: The file that it is in.
-- line: Its line number, or NULL if the doubt is about the whole file.
-- message: What was wrong with it.
-- failed_benchmark: The benchmark that crashed, failed or gave no valid number there, if one did.
CREATE VIEW diagnostics AS
SELECT * FROM stored_diagnostics;
