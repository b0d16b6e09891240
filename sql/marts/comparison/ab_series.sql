-- Internal: one row a side ('a' or 'b') and series, with its mean and its spread between and within runs.
-- A measurement on both sides is left out of a side that has others.
CREATE MACRO ab_series(a, b) AS TABLE
    WITH measured AS (
        SELECT
            'a' AS side,
            *
        FROM selected_results(a)
        UNION ALL
        SELECT
            'b' AS side,
            *
        FROM selected_results(b)
    ),

    marked AS (
        SELECT
            *,
            measurement_id(run_id, content_hash, input_part) AS measurement_id,
            min(run_id) OVER (PARTITION BY side) = max(run_id) OVER (PARTITION BY side) AS is_one_run,
            min(side) OVER same_measurement != max(side) OVER same_measurement AS is_shared,
            -- A tool that gives a spread without a count took a few samples; one that gives an interval took many.
            coalesce(n, if(low IS NULL, 3, 30)) AS sample_count,
            -- An interval of a median from a few samples is far wider than 95%, so there the spread is used.
            coalesce(
                if(estimator != 'median' OR stddev IS NULL, (high - low) / 2 / t_critical(sample_count - 1), NULL),
                if(estimator = 'median' AND n > 2, sqrt(pi() / 2), 1) * stddev / sqrt(sample_count)
            ) AS sample_error,
            map_entries(tags) || map_entries(
                map {
                    'suite': suite,
                    'backend': backend,
                    'host': host,
                    'device': device,
                    'device_id': device_id,
                    'dirty': cast(dirty AS varchar),
                    'estimator': estimator
                }
            ) AS circumstances
        FROM measured
        WINDOW same_measurement AS (PARTITION BY measurement_id(run_id, content_hash, input_part), seq, metric)
    ),

    apart AS (
        SELECT
            *,
            bool_or(is_shared) OVER same_series AS overlaps_other_side
        FROM marked
        WINDOW same_series AS (PARTITION BY side, series_id, unit)
        QUALIFY NOT is_shared OR bool_and(is_shared) OVER same_series
    )

    SELECT
        side,
        series_id,
        unit,
        suite,
        backend,
        host,
        device,
        benchmark,
        params,
        occurrence,
        metric,
        bool_or(higher_is_better) AS higher_is_better,
        bool_or(is_primary) AS is_primary,
        min(seq) AS seq,
        count(*) AS runs,
        bool_and(is_one_run) AS is_one_run,
        list(run_id ORDER BY run_id) AS run_ids,
        list(measurement_id) AS measurement_ids,
        arg_max(run_id, (started_at, input_part)) AS newest_run_id,
        if(min(value) = max(value), min(value), favg(value)) AS value,
        coalesce(var_samp(value), 0) AS repeat_variance,
        min(sample_error) FILTER (WHERE sample_count > 1) AS sample_error,
        min(sample_count) - 1 AS sample_df,
        bool_or(overlaps_other_side) AS overlaps_other_side,
        bool_and(is_shared) AS is_shared,
        bool_or(op_count > 0) AS has_ops,
        list_distinct(flatten(list(circumstances))) AS circumstances
    FROM apart
    GROUP BY side, series_id, unit, suite, backend, host, device, benchmark, params, occurrence, metric;
