-- Internal: the one row of ab_summary. `deltas` names a table or CTE with rows of ab_delta.
CREATE MACRO verdict_summary(deltas) AS TABLE
    SELECT
        count(*) FILTER (WHERE verdict = 'slower') AS slower,
        count(*) FILTER (WHERE verdict = 'faster') AS faster,
        count(*) FILTER (WHERE verdict = 'same') AS same,
        count(*) FILTER (WHERE verdict = 'unsure') AS unsure,
        count(*) FILTER (WHERE verdict = 'only_a') AS only_a,
        count(*) FILTER (WHERE verdict = 'only_b') AS only_b,
        slower + faster + same AS judged,
        count(*) FILTER (WHERE noise_source IN ('samples', 'assumed')) AS from_samples,
        100 * exp(
            avg(if(value_a > 0 AND value_b > 0, ln(value_b / value_a), NULL) * if(higher_is_better, -1, 1))
        ) - 100 AS geomean_pct,
        coalesce(list_sort(list_distinct(flatten(list(differences)))), []) AS differences,
        coalesce(bool_or(has_overlap), FALSE) AS has_overlap,
        arg_max(run_shift_pct, abs(run_shift_pct)) AS run_shift_pct
    FROM query_table(deltas)
    WHERE is_primary;
