-- Internal: one row a side, profiled run and op group, with the time of a typical call and its relative standard error.
-- The scheduler preempts many host calls on a busy machine, so there the typical call is the median.
-- Elsewhere, and once `prune` has dropped the single calls, it is the mean without the longest call. That still sees
-- one slow layer among many of the same shape, and its error is what the next longest call adds.
-- `profile_runs` names a table or CTE with the rows of explaining_runs. `by_layer` splits the groups by layer.
CREATE MACRO typical_calls(profile_runs, by_layer) AS TABLE
    WITH each_record AS NOT MATERIALIZED (
        SELECT * REPLACE (if(by_layer, layer_path_of(layer_path, names), NULL) AS layer_path)
        FROM op_records
        WHERE run_id IN (SELECT run.run_id FROM query_table(profile_runs) AS run) AND is_op(category)
    ),

    each_total AS (
        SELECT
            run_id,
            category,
            op,
            dims,
            dtypes,
            NULL AS layer_path,
            calls,
            tot_usec,
            max_usec
        FROM op_totals
        WHERE NOT by_layer AND run_id IN (SELECT run.run_id FROM query_table(profile_runs) AS run) AND is_op(category)
        UNION ALL
        SELECT
            run_id,
            category,
            op,
            dims,
            dtypes,
            layer_path,
            calls,
            usec AS tot_usec,
            if(calls = 1, usec, max_usec) AS max_usec
        FROM each_record
        WHERE by_layer
    ),

    totals AS MATERIALIZED (
        SELECT
            run_id,
            category,
            op,
            dims,
            dtypes,
            layer_path,
            sum(calls) AS call_count,
            sum(tot_usec) AS usec,
            max(max_usec) AS longest_usec,
            coalesce((usec - longest_usec) / nullif(call_count - 1, 0), usec / call_count) AS trimmed_usec
        FROM each_total
        WHERE category != 'function'
        GROUP BY run_id, category, op, dims, dtypes, layer_path
    ),

    profiled AS (
        SELECT
            side,
            run_id,
            count(*) OVER (PARTITION BY side) AS runs
        FROM query_table(profile_runs)
        WHERE run_id IN (SELECT totals.run_id FROM totals)
    ),

    single_calls AS (
        SELECT
            run_id,
            category,
            op,
            dims,
            dtypes,
            layer_path,
            quantile_cont(greatest(usec, 0.001), [0.25, 0.5, 0.75]) AS quartiles,
            max(usec, 2) AS longest_two
        FROM each_record
        GROUP BY run_id, category, op, dims, dtypes, layer_path
        HAVING count(*) > 2 AND max(calls) = 1
    )

    SELECT
        profiled.side,
        profiled.runs,
        totals.run_id,
        totals.category,
        totals.op,
        totals.dims,
        totals.dtypes,
        totals.layer_path,
        totals.call_count AS calls,
        totals.category = 'host' AND single_calls.quartiles IS NOT NULL AS is_median,
        -- A nanosecond stands in for no time at all, which has no logarithm.
        greatest(if(is_median, single_calls.quartiles[2], totals.trimmed_usec), 0.001) AS call_usec,
        coalesce(single_calls.quartiles[2], call_usec) AS middle_usec,
        CASE
            -- Half a standard deviation, as quartiles are 1.35 of them apart. Host calls share the state of the caches
            -- and the allocator, so more of them do not shrink it.
            WHEN is_median THEN ln(single_calls.quartiles[3] / single_calls.quartiles[1]) / 2.7
            WHEN totals.call_count > 1
                THEN greatest(coalesce(single_calls.longest_two[2], totals.longest_usec) - middle_usec, 0)
                    / totals.call_count / sqrt(call_usec * middle_usec)
        END AS call_error
    FROM totals
    INNER JOIN profiled ON totals.run_id = profiled.run_id
    LEFT JOIN single_calls
        ON
            totals.run_id = single_calls.run_id
            AND totals.category = single_calls.category
            AND totals.op = single_calls.op
            AND totals.dims IS NOT DISTINCT FROM single_calls.dims
            AND totals.dtypes IS NOT DISTINCT FROM single_calls.dtypes
            AND totals.layer_path IS NOT DISTINCT FROM single_calls.layer_path;
