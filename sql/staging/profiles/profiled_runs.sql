-- Internal: one row a run on a selector's side that has an op profile.
CREATE MACRO profiled_runs(selector) AS TABLE
    SELECT *
    FROM selected_runs(selector)
    WHERE run_id IN (SELECT stored_op_totals.run_id FROM stored_op_totals);
