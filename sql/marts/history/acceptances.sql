-- One row a time that a step in a series was accepted, or its acceptance taken back.
--
-- run_id: The first run after the step.
-- is_rise: Whether the value went up at the step.
-- is_accepted: False where `accept --undo` took an acceptance back.
-- decided_at: When.
-- note: Why, in the words of whoever decided.
CREATE VIEW acceptances AS
SELECT * FROM stored_acceptances;
