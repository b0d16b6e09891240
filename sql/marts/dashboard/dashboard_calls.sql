-- Internal: one row a traced op or batch of a run whose threads the dashboard draws: the call of median length, in each
-- of the eight groups that took longest. It has the columns of `chosen_ops`.
CREATE MACRO dashboard_calls(of_run) AS TABLE
    WITH traced AS (
        SELECT DISTINCT unnest([batch_seq, first_seq, last_seq]) AS seq
        FROM stored_spans
        WHERE run_id = of_run AND event IS NOT NULL
    ),

    typical AS (
        SELECT
            quantile_disc(struct_pack(cycles, seq), 0.5) AS middle,
            sum(usec) AS group_usec
        FROM stored_ops
        WHERE
            run_id = of_run AND start_cycles IS NOT NULL AND cycles > 0 AND seq IN (SELECT traced.seq FROM traced)
        GROUP BY op, if(category = 'batch', NULL, dims), dtypes
        ORDER BY group_usec DESC, middle ASC
        LIMIT 8
    )

    SELECT
        stored_ops.*,
        row_number()
            OVER (ORDER BY stored_ops.category = 'batch', typical.group_usec DESC, stored_ops.seq ASC)
            AS position
    FROM stored_ops
    INNER JOIN typical ON stored_ops.seq = typical.middle.seq
    WHERE stored_ops.run_id = of_run;
