-- Internal: one row a row of ab_tests, with its verdict and reason. These are the rows of ab_delta.
CREATE MACRO ab_verdicts(test_rows) AS TABLE
    WITH sized AS (
        SELECT
            *,
            coalesce(y, x) AS shown,
            x.has_overlap OR y.has_overlap AS has_overlap,
            if(x.value = y.value, 0, 100 * (y.value - x.value) / nullif(x.value, 0)) AS delta_pct,
            list_transform(
                [change - margin, change + margin],
                LAMBDA bound: 100 * if(is_ratio, exp(if(bound > 700, 700, bound)) - 1, bound / nullif(x.value, 0))
            ) AS bounds,
            coalesce(abs(delta_pct), cast('infinity' AS double)) AS size_pct,
            thresholds() AS limits
        FROM query_table(test_rows)
    ),

    judged AS (
        SELECT
            *,
            CASE
                WHEN x IS NULL OR y IS NULL THEN if(is_ambiguous, 'ambiguous', 'alone')
                WHEN x.is_shared AND y.is_shared THEN 'itself'
                WHEN x.has_failed OR y.has_failed THEN 'failed'
                WHEN noise_source IS NULL THEN 'lone'
                WHEN noise_source = 'samples' AND size_pct < limits.large_change_pct AND p_value <= limits.significance
                    THEN if(size_pct < limits.usual_noise_pct, 'usual', 'unproven')
                WHEN q_value <= limits.false_discovery_rate THEN 'real'
                WHEN p_value <= limits.significance THEN 'chance'
                WHEN pair_p_value <= limits.significance THEN 'level'
                WHEN change != 0 AND abs(change) + margin > limits.widest_same * if(is_ratio, 1, abs(x.value))
                    THEN 'noisy'
                ELSE 'within'
            END AS finding,
            CASE
                WHEN noise_source = 'samples' THEN 'the samples of one run a side'
                WHEN noise_source = 'history' THEN concat(x.history_runs + y.history_runs, ' runs of history')
                ELSE concat(x.repeats, ' and ', y.repeats, ' repeats', if(uses_history, ' and their history', ''))
            END AS evidence
        FROM sized
    )

    SELECT
        shown.suite,
        shown.backend,
        shown.host,
        shown.device,
        shown.benchmark,
        shown.params,
        shown.occurrence,
        shown.metric,
        shown.unit,
        shown.higher_is_better,
        shown.is_primary,
        coalesce(x.runs, 0) AS runs_a,
        coalesce(y.runs, 0) AS runs_b,
        x.value AS value_a,
        y.value AS value_b,
        delta_pct,
        list_min(bounds) AS ci_low,
        list_max(bounds) AS ci_high,
        p_value,
        q_value,
        noise_source,
        CASE
            WHEN y IS NULL THEN 'only_a'
            WHEN x IS NULL THEN 'only_b'
            WHEN finding = 'real' THEN if((change > 0) = y.higher_is_better, 'faster', 'slower')
            WHEN finding IN ('within', 'usual') THEN 'same'
            ELSE 'unsure'
        END AS verdict,
        concat_ws(
            '; ',
            CASE finding
                WHEN 'alone' THEN 'no such series on the other side'
                WHEN 'ambiguous' THEN 'no single series on the other side is its only match; narrow the selectors'
                WHEN 'itself' THEN 'both sides are the same measurement'
                WHEN 'failed' THEN 'its command failed on side ' || if(y.has_failed, 'B', 'A')
                WHEN 'lone' THEN 'one value a side, with no repeats, history or samples to show the noise'
                WHEN 'usual' THEN 'beyond the noise in ' || evidence || ', but two runs usually differ this much'
                WHEN 'unproven' THEN 'beyond the noise in ' || evidence || ', but two runs can differ this much'
                WHEN 'real' THEN 'beyond the noise in ' || evidence
                WHEN 'chance' THEN 'outside the noise in ' || evidence || ', but could be chance among so many tests'
                WHEN 'level' THEN 'outside the noise in ' || evidence || ', but close to the runs just before A'
                WHEN 'noisy' THEN 'too much noise in ' || evidence || ' to tell'
                ELSE 'within the noise in ' || evidence
            END,
            'outlying runs left out: ' || nullif(x.runs + y.runs - x.repeats - y.repeats, 0),
            if(noise_source = 'samples', 'run-to-run noise is unknown without repeats or history', NULL),
            if(noise_source IS NOT NULL AND is_constant, 'they never vary', NULL),
            if(x IS NOT NULL AND y IS NOT NULL AND is_on_shared_params, 'paired on the params that both share', NULL),
            if(finding != 'itself' AND has_overlap, 'runs on both sides count for one only', NULL)
        ) AS reason,
        unasked_differences(x.circumstances, y.circumstances, shown.contrasted)
        || if(
            x.params != y.params,
            unasked_differences(map_entries(x.params), map_entries(y.params), shown.contrasted),
            []
        ) AS differences,
        coalesce(has_overlap, FALSE) AS has_overlap,
        x.series_id AS series_id_a,
        y.series_id AS series_id_b,
        x.run_ids AS run_ids_a,
        y.run_ids AS run_ids_b,
        shown.variant
    FROM judged
    ORDER BY
        shown.suite ASC,
        shown.backend ASC,
        shown.host ASC,
        shown.device ASC,
        shown.seq ASC,
        shown.benchmark ASC,
        shown.params ASC,
        shown.is_primary DESC, shown.metric ASC, shown.side ASC;
