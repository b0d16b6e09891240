-- Internal: one row a listed run, category and op, whatever its shapes, the longest first.
CREATE MACRO dashboard_ops(run_ids) AS TABLE
    SELECT
        run_id,
        category,
        op,
        count(*) AS shapes,
        cast(sum(count) AS bigint) AS calls,
        sum(tot_usec) AS op_usec,
        sum(share_pct) AS share_pct,
        sum(op_usec) OVER (PARTITION BY run_id, category) AS category_usec
    FROM op_rollup
    WHERE is_among(run_id, run_ids)
    GROUP BY run_id, category, op
    ORDER BY run_id ASC, category_usec DESC, category ASC, op_usec DESC, op ASC;
