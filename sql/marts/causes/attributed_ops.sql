-- Internal: the rows of ab_ops. `side_runs` and `deltas` name tables or CTEs with the rows of ab_sides and ab_delta.
CREATE MACRO attributed_ops(side_runs, deltas) AS TABLE
    WITH op_runs AS MATERIALIZED (
        FROM explaining_runs(side_runs, deltas)
    ),

    profiled AS (
        SELECT
            list(run_id) FILTER (WHERE side = 'a') AS ids_a,
            list(run_id) FILTER (WHERE side = 'b') AS ids_b
        FROM op_runs
        -- Sampled runs are not among those that an op's time is averaged over.
        WHERE run_id IN (SELECT op_totals.run_id FROM op_totals WHERE op_totals.category != 'function')  -- noqa: LT14
    ),

    landed AS (  -- noqa: ST03
        SELECT
            op_totals.*,
            profiled.*
        FROM op_totals
        CROSS JOIN profiled
        WHERE op_totals.run_id IN (SELECT op_runs.run_id FROM op_runs)
    ),

    split AS (
        SELECT
            *,
            coalesce((avg_usec_b - avg_usec_a) * count_b, 0) AS speed_usec,
            delta_usec - speed_usec AS calls_usec,
            sum(delta_usec) FILTER (WHERE level = 'category' AND category = 'batch' AND count_a * count_b > 0) OVER ()
                AS batch_delta_usec
        FROM compared_totals('landed', ids_a, ids_b)
        QUALIFY level = 'shape' AND is_op
    ),

    ranked AS (
        SELECT
            *,
            row_number() OVER by_size AS rank,
            sum(delta_usec) OVER by_size AS running_usec,
            sum(tot_usec_a) OVER whole AS category_usec_a,
            sum(tot_usec_b) OVER whole AS category_usec_b,
            sum(calls_usec) OVER whole AS category_calls_usec,
            sum(speed_usec) OVER whole AS category_speed_usec,
            -- Rounding must not leave a net change to take shares of.
            round(category_usec_b - category_usec_a, 6) AS net_usec,
            -- Where the groups all but cancel, a share of what is left means nothing.
            if(max(abs(delta_usec)) OVER whole <= 2 * abs(net_usec), nullif(net_usec, 0), NULL) AS shared_usec
        FROM split
        WINDOW
            whole AS (PARTITION BY category),
            by_size AS (PARTITION BY category ORDER BY abs(delta_usec) DESC, op ASC, dims ASC, dtypes ASC)
    ),

    each_call AS (  -- noqa: ST03
        FROM typical_calls('op_runs', FALSE)
    ),

    each_change AS (  -- noqa: ST03
        FROM op_changes('each_call')
    ),

    op_change AS (  -- noqa: ST03
        FROM change_to_explain(side_runs, 'op_runs', deltas)
    ),

    judged AS (
        SELECT
            ranked.*,
            causes.typical_usec_a,
            causes.typical_usec_b,
            causes.common_pct,
            causes.is_cause,
            causes.cause_usec,
            causes.cause_pct
        FROM ranked
        INNER JOIN op_causes('each_change', 'op_change') AS causes
            ON
                ranked.category = causes.category
                AND ranked.op = causes.op
                AND ranked.dims IS NOT DISTINCT FROM causes.dims
                AND ranked.dtypes IS NOT DISTINCT FROM causes.dtypes
    )

    SELECT
        category,
        rank,
        op,
        dims,
        dtypes,
        count_a,
        count_b,
        avg_usec_a,
        avg_usec_b,
        delta_usec,
        100 * delta_usec / shared_usec AS share_pct,
        calls_usec,
        speed_usec,
        kernels_a,
        kernels_b,
        category_usec_a,
        category_usec_b,
        100 * net_usec / nullif(category_usec_a, 0) AS category_delta_pct,
        category_calls_usec,
        category_speed_usec,
        round(net_usec - running_usec, 6) AS remaining_usec,
        if(abs(remaining_usec) <= 2 * abs(net_usec), 100 * remaining_usec / shared_usec, NULL) AS remaining_pct,
        if(category = 'op', batch_delta_usec - net_usec, NULL) AS between_ops_usec,
        typical_usec_a,
        typical_usec_b,
        common_pct,
        is_cause,
        cause_usec,
        cause_pct
    FROM judged
    ORDER BY abs(net_usec) DESC, category ASC, rank ASC;
