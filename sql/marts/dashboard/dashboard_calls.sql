-- Internal: one row a traced op or batch of a run whose threads the dashboard draws: the call of median length, in each
-- of the eight groups that took longest. It has the columns of `chosen_ops`.
CREATE MACRO dashboard_calls(of_run) AS TABLE
    WITH traced AS (
        SELECT DISTINCT unnest([batch_seq, first_seq, last_seq]) AS seq
        FROM spans
        WHERE run_id = of_run
    ),

    typical AS (
        SELECT
            quantile_disc(struct_pack(cycles, seq), 0.5) AS middle,
            sum(usec) AS group_usec
        FROM op_records
        WHERE
            run_id = of_run AND start_cycles IS NOT NULL AND cycles > 0 AND seq IN (SELECT traced.seq FROM traced)
        GROUP BY op, if(category = 'batch', NULL, dims), dtypes
        ORDER BY group_usec DESC, middle ASC
        LIMIT 8
    )

    SELECT
        op_records.*,
        row_number()
            OVER (ORDER BY op_records.category = 'batch', typical.group_usec DESC, op_records.seq ASC)
            AS position
    FROM op_records
    INNER JOIN typical ON op_records.seq = typical.middle.seq
    WHERE op_records.run_id = of_run;
