-- One row a time that a step or a regression in a series was accepted, or its acceptance taken back.
--
-- run_id: The first run after the step.
-- is_rise: Whether the value went up at the step.
-- is_accepted: False where `accept --undo` took an acceptance back.
-- decided_at: When.
-- note: Why, in the words of whoever decided.
-- up_to_pct: How large a change a gate lets through on its account.
CREATE VIEW acceptances AS
SELECT accepted.* REPLACE (coalesce(result.series_id, accepted.series_id) AS series_id)
FROM stored_acceptances AS accepted
LEFT JOIN series_results AS result ON accepted.run_id = result.run_id AND accepted.series_id = result.landed_series_id;
