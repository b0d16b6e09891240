-- Internal: one row an op or batch on a selector's side, with the columns of `chosen_ops`.
CREATE MACRO selected_ops(selector) AS TABLE
    SELECT
        *,
        seq AS position
    FROM stored_ops
    WHERE run_id IN (SELECT side.run_id FROM selected_runs(selector) AS side);
