-- One row an op group on either of two selectors' sides, averaged over each side's runs that have a profile.
-- Batches and functions are left out, and there are no rows unless both sides have ops. It outlives `prune`.
--
-- category, op, dims, dtypes: As in `ops`.
-- count_a, count_b: Calls per run on each side.
-- tot_usec_a, tot_usec_b: Self time per run on each side, in microseconds.
-- delta_usec, delta_pct: How much more time B spends in the group than A.
-- avg_usec_a, avg_usec_b: Self time of the mean call; NULL on a side that lacks the group.
-- per_call_pct: How much longer B's mean call takes than A's. Logs of different length compare by this.
-- kernels_a, kernels_b: The code paths that ran it on each side.
CREATE MACRO op_delta(a, b) AS TABLE
    WITH sides AS MATERIALIZED (
        SELECT
            (SELECT list(run_id) FROM profiled_runs(a)) AS ids_a,
            (SELECT list(run_id) FROM profiled_runs(b)) AS ids_b
    ),

    landed AS (  -- noqa: ST03
        SELECT
            op_totals.*,
            sides.*
        FROM op_totals
        CROSS JOIN sides
        WHERE op_totals.run_id IN (SELECT unnest(list_concat(wanted.ids_a, wanted.ids_b)) FROM sides AS wanted)
    )

    SELECT * EXCLUDE (level, avg_mhz_a, avg_mhz_b, is_op)
    FROM compared_totals('landed', ids_a, ids_b)
    WHERE level = 'shape' AND is_op;
