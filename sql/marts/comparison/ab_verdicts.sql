-- Internal: one row a row of ab_tests, with its verdict and reason. These are the rows of ab_delta.
-- Here x and y are whole rows of ab_series. Each row also has history_runs, and its row of ab_differences.
CREATE MACRO ab_verdicts(test_rows) AS TABLE
    WITH sized AS (
        SELECT
            *,
            coalesce(y, x) AS shown,
            x.has_overlap OR y.has_overlap AS has_overlap,
            if(value_a = value_b, 0, 100 * (value_b - value_a) / nullif(value_a, 0)) AS delta_pct,
            list_transform(
                [low, high],
                LAMBDA bound: 100 * if(is_ratio, exp(if(bound > 700, 700, bound)) - 1, bound / nullif(value_a, 0))
            ) AS bounds,
            greatest(-low, high) / if(is_ratio, 1, abs(value_a)) AS reach,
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
                WHEN
                    q_value <= limits.false_discovery_rate
                    AND (pairs = 0 OR p_value <= limits.significance_in_turns)
                    AND NOT (is_assumed AND is_ratio AND abs(own_change) < limits.large_change)
                    THEN 'real'
                -- Noise seldom doubles a time, so that is not held against the number of tests.
                WHEN pairs = 0 AND is_ratio AND abs(own_change) >= ln(2) AND p_value <= limits.significance_alone
                    THEN 'real'
                WHEN run_shift IS NOT NULL THEN 'shifted'
                WHEN pairs > 0 AND reach < ln(1 + limits.negligible_pct / 100) THEN 'within'
                WHEN pairs > 0 AND low * high > 0 THEN 'chance'
                WHEN noise_source = 'samples' AND abs(delta_pct) < limits.usual_noise_pct THEN 'within'
                WHEN is_assumed THEN 'unproven'
                WHEN p_value <= limits.significance THEN 'chance'
                WHEN pair_p_value <= limits.significance THEN 'level'
                WHEN low * high > 0 THEN 'chance'
                WHEN change != 0 AND reach > limits.widest_same THEN 'noisy'
                ELSE 'within'
            END AS finding,
            CASE
                WHEN pairs > 0 THEN concat('in ', pairs, ' pairs of runs')
                WHEN is_assumed THEN 'assumed for one run a side'
                WHEN noise_source = 'history' THEN concat('in ', history_runs, ' runs of history')
                ELSE concat('in ', x.runs, ' and ', y.runs, ' repeats', if(uses_history, ' and their history', ''))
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
        value_a,
        value_b,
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
            WHEN finding = 'within' THEN 'same'
            ELSE 'unsure'
        END AS verdict,
        concat_ws(
            '; ',
            CASE finding
                WHEN 'alone' THEN 'no such series on the other side'
                WHEN 'ambiguous' THEN 'no single series on the other side is its only match; narrow the selectors'
                WHEN 'itself' THEN 'both sides are the same measurement'
                WHEN 'failed' THEN 'its command failed on side ' || if(y.has_failed, 'B', 'A')
                WHEN 'lone' THEN 'one value a side, not both positive, and no repeats or history to show the noise'
                WHEN 'shifted' THEN 'the whole run moved, and this does not stand out from it'
                WHEN 'unproven' THEN 'one run a side and no history can show only a large change'
                WHEN 'real' THEN 'beyond the noise ' || evidence
                WHEN 'chance' THEN 'outside the noise ' || evidence || ', but could be chance among so many tests'
                WHEN 'level' THEN 'outside the noise ' || evidence || ', but close to the runs just before A'
                WHEN 'noisy' THEN 'too much noise ' || evidence || ' to tell'
                ELSE 'within the noise ' || evidence
            END,
            if(finding = 'real' AND run_shift IS NOT NULL, 'it stands out from a shift of the whole run', NULL),
            if(pairs > 0, 'runs without a partner left out: ' || nullif(x.runs + y.runs - 2 * pairs, 0), NULL),
            if(noise_source IS NOT NULL AND is_constant, 'they never vary', NULL),
            if(x IS NOT NULL AND y IS NOT NULL AND is_on_shared_params, 'paired on the params that both share', NULL),
            if(finding != 'itself' AND has_overlap, 'runs on both sides count for one only', NULL)
        ) AS reason,
        if(x IS NULL OR y IS NULL, NULL, coalesce(differing_circumstances, []))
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
        shown.variant,
        pairs,
        100 * exp(run_shift) - 100 AS run_shift_pct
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
