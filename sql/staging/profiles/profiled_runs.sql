-- Internal: one row a run on a selector's side that has an op profile.
CREATE MACRO profiled_runs(selector) AS TABLE
    WITH profiled AS (SELECT list(DISTINCT run_id) AS run_ids FROM stored_op_totals)

    -- A join with no rows on its other side would be skipped, and the selector's errors with it.
    SELECT side.*
    FROM selected_runs(selector) AS side
    CROSS JOIN profiled
    WHERE list_contains(profiled.run_ids, side.run_id);
