-- Internal: two sides' ops, averaged per run, at three levels: one row a category, an op, and a shape of an op.
-- `totals` names a table with the columns of `summed_ops`; runs_a and runs_b are lists of run ids.
CREATE MACRO compared_totals(totals, runs_a, runs_b) AS TABLE
    WITH sides AS (
        SELECT
            *,
            list_contains(runs_a, run_id) AS in_a,
            list_contains(runs_b, run_id) AS in_b,
            len(runs_a) AS size_a,
            len(runs_b) AS size_b
        FROM query_table(totals)
        -- Samples are no calls, and their totals say nothing of speed. ab_functions compares them.
        WHERE category != 'function'
    ),

    shapes AS (
        SELECT
            category,
            op,
            dims,
            dtypes,
            min((NOT in_a, first_seq)) AS first_seen,
            sum(if(in_a, calls, 0)) / any_value(size_a) AS count_a,
            sum(if(in_b, calls, 0)) / any_value(size_b) AS count_b,
            sum(if(in_a, tot_usec, 0)) / any_value(size_a) AS tot_usec_a,
            sum(if(in_b, tot_usec, 0)) / any_value(size_b) AS tot_usec_b,
            sum(tot_mhz) FILTER (WHERE in_a) AS tot_mhz_a,
            sum(tot_mhz) FILTER (WHERE in_b) AS tot_mhz_b,
            sum(clocked_calls) FILTER (WHERE in_a) AS clocked_a,
            sum(clocked_calls) FILTER (WHERE in_b) AS clocked_b,
            string_agg(DISTINCT code_path, ', ' ORDER BY code_path) FILTER (WHERE in_a) AS kernels_a,
            string_agg(DISTINCT code_path, ', ' ORDER BY code_path) FILTER (WHERE in_b) AS kernels_b
        FROM sides
        WHERE size_a > 0 AND size_b > 0
        GROUP BY category, op, dims, dtypes
    ),

    levels AS (
        SELECT
            CASE grouping(op, dims) WHEN 0 THEN 'shape' WHEN 1 THEN 'op' ELSE 'category' END AS level,
            category,
            op,
            dims,
            dtypes,
            min(first_seen) AS first_seen,
            sum(count_a) AS count_a,
            sum(count_b) AS count_b,
            sum(tot_usec_a) AS tot_usec_a,
            sum(tot_usec_b) AS tot_usec_b,
            -- A's calls at A's speed and at B's, so that another mix of shapes does not look like another speed.
            sum(tot_usec_a) FILTER (WHERE count_b > 0) AS at_speed_a,
            sum(tot_usec_b * (count_a / nullif(count_b, 0))) AS at_speed_b,
            sum(tot_mhz_a) / nullif(sum(clocked_a), 0) AS avg_mhz_a,
            sum(tot_mhz_b) / nullif(sum(clocked_b), 0) AS avg_mhz_b,
            min(kernels_a) AS kernels_a,
            min(kernels_b) AS kernels_b
        FROM shapes
        GROUP BY GROUPING SETS ((category), (category, op), (category, op, dims, dtypes))
    )

    SELECT
        level,
        category,
        op,
        dims,
        dtypes,
        count_a,
        count_b,
        tot_usec_a,
        tot_usec_b,
        tot_usec_b - tot_usec_a AS delta_usec,
        (tot_usec_b - tot_usec_a) * 100 / nullif(tot_usec_a, 0) AS delta_pct,
        tot_usec_a / nullif(count_a, 0) AS avg_usec_a,
        tot_usec_b / nullif(count_b, 0) AS avg_usec_b,
        if(
            level = 'shape',
            (avg_usec_b - avg_usec_a) * 100 / nullif(avg_usec_a, 0),
            (at_speed_b - at_speed_a) * 100 / nullif(at_speed_a, 0)
        ) AS per_call_pct,
        kernels_a,
        kernels_b,
        avg_mhz_a,
        avg_mhz_b,
        is_op(category) AS is_op
    FROM levels
    ORDER BY abs(delta_usec) DESC, first_seen ASC;
