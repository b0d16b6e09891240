-- Internal: one row a side ('a' or 'b') and series, with its trimmed mean and its spread between and within runs.
-- A measurement on both sides is left out of a side that has others.
-- Like every stage of ab_delta, it takes the name of a table or CTE with the rows of the stage before: ab_sides.
CREATE MACRO ab_series(side_runs) AS TABLE
    WITH measured AS MATERIALIZED (
        SELECT
            run.* EXCLUDE (run_id, case_terms, only_series, run_tags, fields, has_ops),
            series_results.* EXCLUDE (tags, samples),
            map_contains(tags, 'failed_runs') AS has_failed,
            circumstances_id(run.run_id, tags, estimator) AS circumstances_id,
            -- A tool that gives a spread without a count took a few samples; one that gives an interval took many.
            coalesce(n, if(low IS NULL, 3, 30)) AS sample_count
        FROM series_results
        INNER JOIN query_table(side_runs) AS run ON series_results.run_id = run.run_id
        WHERE meets_case_terms(case_terms, benchmark, params, tags) AND is_among(series_id, only_series)
    ),

    shared AS (
        SELECT
            measurement_id AS shared_id,
            seq AS shared_seq
        FROM measured
        GROUP BY measurement_id, seq
        HAVING min(side) != max(side)
    ),

    partly_shared AS (
        SELECT
            side,
            series_id,
            unit
        FROM measured
        LEFT JOIN shared ON measurement_id = shared_id AND seq = shared_seq
        GROUP BY side, series_id, unit
        HAVING count(shared_id) BETWEEN 1 AND count(*) - 1
    ),

    parts AS (
        SELECT
            side,
            series_id,
            unit,
            suite,
            backend,
            host,
            device,
            benchmark,
            arg_max(params, recency) AS params,
            any_value(variant) AS variant,
            arg_max(format, recency) AS format,
            occurrence,
            metric,
            shared_id IS NOT NULL AS is_shared,
            bool_or(higher_is_better) AS higher_is_better,
            bool_or(is_primary) AS is_primary,
            bool_or(has_failed) AS has_failed,
            any_value(may_cross_variants) AS may_cross_variants,
            any_value(asked) AS asked,
            any_value(contrasted) AS contrasted,
            min(seq) AS seq,
            count(*) AS runs,
            list_sort(list(run_id)) AS run_ids,
            list(measurement_id) AS measurement_ids,
            arg_max(run_id, recency) AS newest_run_id,
            list_sort(list(value)) AS all_values,
            list_sort(list(struct_pack(turn, recency, value)) FILTER (WHERE turn IS NOT NULL)) AS turns,
            -- The interval of a median from a few samples is far wider than 95%, so there the spread is used.
            min(
                coalesce(
                    if(estimator != 'median' OR stddev IS NULL, (high - low) / 2 / t_critical(sample_count - 1), NULL),
                    if(estimator = 'median' AND n > 2, sqrt(pi() / 2), 1) * stddev / sqrt(sample_count)
                )
            ) FILTER (WHERE sample_count > 1) AS sample_error,
            min(sample_count) - 1 AS sample_df,
            list_sort(list(circumstances_id)) AS circumstances
        FROM measured
        LEFT JOIN shared ON measurement_id = shared_id AND seq = shared_seq
        GROUP BY side, series_id, unit, suite, backend, host, device, benchmark, occurrence, metric, is_shared
    ),

    -- Yuen's method: a fifth of the runs is cut from each end for the mean, and moved in to that end for the spread.
    -- No run is chosen for how it looks, so both sides are treated alike.
    trimmed AS (
        SELECT
            * EXCLUDE (all_values),
            runs // (thresholds()).runs_an_outlier AS cut,
            all_values[cut + 1:runs - cut] AS kept,
            kept || list_resize([kept[1]], cut, kept[1]) || list_resize([kept[-1]], cut, kept[-1]) AS winsorized
        FROM parts
    )

    SELECT
        row_number() OVER () AS id,
        trimmed.* EXCLUDE (kept, cut, winsorized),
        len(kept) AS repeats,
        if(kept[1] = kept[-1], kept[1], list_avg(kept)) AS value,
        if(runs > 1, list_var_samp(winsorized) * (runs - 1) / (repeats - 1), 0) AS repeat_variance,
        is_shared OR partly_shared.side IS NOT NULL AS has_overlap,
        (SELECT count(*) = 2 FROM query_table(side_runs)) AS are_single_runs
    FROM trimmed
    LEFT JOIN partly_shared
        ON trimmed.side = partly_shared.side AND trimmed.series_id = partly_shared.series_id
            AND trimmed.unit = partly_shared.unit
    WHERE NOT is_shared OR partly_shared.side IS NULL;
