-- Internal: one row an op group, with own_usec: the change in its typical time that is its own and beyond noise.
-- A slow spell or a longer log moves every op of a run alike, so each run's level, the median over its ops, is taken
-- out first. The speed of calls and their number are then tested apart, against how much each varies between runs,
-- between the ops and, for speed, between calls.
-- `call_rows` names a table or CTE with the rows of typical_calls.
CREATE MACRO op_changes(call_rows) AS TABLE
    WITH measures AS MATERIALIZED (
        SELECT
            *,
            dense_rank() OVER (ORDER BY category, op, dims, dtypes, layer_path) AS group_id,
            unnest(['speed', 'calls']) AS measure,
            unnest([ln(call_usec), ln(calls)]) AS level,
            unnest([call_error, 0]) AS error
        FROM query_table(call_rows)
    ),

    shared AS MATERIALIZED (
        SELECT
            *,
            level - median(level) OVER same_group AS deviation
        FROM measures
        WINDOW same_group AS (PARTITION BY group_id, measure)
        QUALIFY min(side) OVER same_group != max(side) OVER same_group
    ),

    -- An op counts once however many shapes it has, or a slower matmul could pass for a slower machine.
    run_levels AS (
        SELECT
            side,
            run_id,
            category,
            measure,
            if(count(*) >= (op_thresholds()).least_ops, median(of_op), 0) AS run_level
        FROM (
            SELECT
                side,
                run_id,
                category,
                measure,
                median(deviation) AS of_op
            FROM shared
            GROUP BY side, run_id, category, measure, op
        ) AS each_op
        GROUP BY side, run_id, category, measure
    ),

    side_levels AS (
        SELECT
            shared.group_id,
            shared.category,
            shared.op,
            shared.measure,
            shared.side,
            count(*) AS n,
            median(shared.level - run_levels.run_level) AS own_level,
            median(run_levels.run_level) AS common_level,
            (n - 1) * coalesce(var_samp(shared.level - run_levels.run_level), 0) AS squares,
            median(shared.error) AS error
        FROM shared
        INNER JOIN run_levels USING (side, run_id, category, measure)  -- noqa: ST07
        GROUP BY shared.group_id, shared.category, shared.op, shared.measure, shared.side
    ),

    contrasts AS MATERIALIZED (
        SELECT
            x.group_id,
            x.category,
            x.op,
            x.measure,
            y.own_level - x.own_level AS change,
            y.common_level - x.common_level AS common_change,
            1 / x.n + 1 / y.n AS weight,
            x.n + y.n - 2 AS df,
            x.squares + y.squares AS squares,
            (pow(coalesce(x.error, 0), 2) + pow(coalesce(y.error, 0), 2)) / 2 AS call_variance,
            if(change > 0, y.n = 1 AND y.error IS NULL, x.n = 1 AND x.error IS NULL) AS is_one_call
        FROM side_levels AS x
        INNER JOIN side_levels AS y ON x.group_id = y.group_id AND x.measure = y.measure
        WHERE x.side = 'a' AND y.side = 'b'
    ),

    scatter AS (
        SELECT
            category,
            measure,
            median(common_change) AS common_change,
            CASE
                WHEN count(*) >= (op_thresholds()).least_ops THEN 1.4826 * median(size)
                WHEN measure = 'speed' THEN (op_thresholds()).assumed_noise
                ELSE 0
            END AS op_noise
        FROM (
            SELECT
                category,
                measure,
                median(common_change) AS common_change,
                median(abs(change) / sqrt(weight)) AS size
            FROM contrasts
            GROUP BY category, measure, op
        ) AS each_op
        GROUP BY category, measure
    ),

    tested AS (
        SELECT
            contrasts.group_id,
            contrasts.category,
            contrasts.op,
            contrasts.measure,
            contrasts.change,
            contrasts.is_one_call,
            -- Counts are often exact, and then only rounding is noise.
            if(contrasts.measure = 'speed', (op_thresholds()).least_noise, 1e-9) AS least_noise,
            pow(greatest(scatter.op_noise, least_noise), 2) + contrasts.call_variance AS prior_variance,
            (op_thresholds()).prior_df AS prior_df,
            (prior_df * prior_variance + contrasts.squares) / (prior_df + contrasts.df) AS variance,
            abs(contrasts.change) > (op_thresholds()).least_errors * sqrt(variance * contrasts.weight) AS is_real
        FROM contrasts
        INNER JOIN scatter ON contrasts.category = scatter.category AND contrasts.measure = scatter.measure
    ),

    -- A single call may have been preempted, so it counts only as far as another shape of its op moved.
    believed AS (
        SELECT
            group_id,
            least(
                greatest(change, min(if(is_one_call, 0, least(change, 0))) OVER same_op),
                max(if(is_one_call, 0, greatest(change, 0))) OVER same_op
            ) AS change
        FROM tested
        WHERE is_real
        WINDOW same_op AS (PARTITION BY category, op, measure)
    ),

    own AS (
        SELECT
            group_id,
            sum(change) AS change
        FROM believed
        GROUP BY group_id
    ),

    typical AS (
        SELECT
            group_id,
            category,
            op,
            dims,
            dtypes,
            layer_path,
            median(call_usec) FILTER (WHERE side = 'a') AS typical_usec_a,
            median(call_usec) FILTER (WHERE side = 'b') AS typical_usec_b,
            coalesce(typical_usec_a * sum(calls / runs) FILTER (WHERE side = 'a'), 0) AS time_a,
            coalesce(typical_usec_b * sum(calls / runs) FILTER (WHERE side = 'b'), 0) AS time_b,
            count(*) / max(runs) AS presence
        FROM measures
        WHERE measure = 'speed'
        GROUP BY group_id, category, op, dims, dtypes, layer_path
    )

    SELECT
        typical.* EXCLUDE (group_id, presence),
        100 * exp(scatter.common_change) - 100 AS common_pct,
        CASE
            WHEN typical.time_a > 0 AND typical.time_b > 0
                THEN typical.time_a * (exp(coalesce(own.change, 0)) - 1)
            -- A group that only one side has must be in most of that side's runs.
            WHEN typical.presence > 0.5 THEN typical.time_b - typical.time_a
            ELSE 0
        END AS own_usec
    FROM typical
    LEFT JOIN scatter ON typical.category = scatter.category AND scatter.measure = 'speed'
    LEFT JOIN own ON typical.group_id = own.group_id;
