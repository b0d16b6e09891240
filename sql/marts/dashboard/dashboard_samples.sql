-- Internal: one row a run and row of ab_delta in the table that `deltas` names, with the quartiles of its samples.
-- `drawn` is the samples in order, or 50 evenly spaced ones from the least to the greatest.
CREATE MACRO dashboard_samples(deltas) AS TABLE
    WITH wanted AS (
        SELECT
            coalesce(series_id_b, series_id_a) AS shown_id,
            unnest(['a', 'b']) AS side,
            unnest([series_id_a, series_id_b]) AS series_id,
            unnest([run_ids_a, run_ids_b]) AS run_ids
        FROM query_table(deltas)
    ),

    sorted AS (
        SELECT
            wanted.shown_id AS series_id,
            wanted.side,
            result.run_id,
            result.value,
            result.low,
            result.high,
            list_sort(nullif(result.samples, [])) AS ordered,
            len(ordered) AS sample_count
        FROM (SELECT *, unnest(run_ids) AS run_id FROM wanted) AS wanted  -- noqa: LT09
        INNER JOIN series_results AS result ON wanted.run_id = result.run_id AND wanted.series_id = result.series_id
    )

    SELECT
        * EXCLUDE (ordered),
        list_aggregate(ordered, 'quantile_cont', [0.25, 0.5, 0.75]) AS quartiles,
        if(
            sample_count <= 50,
            ordered,
            list_transform(range(if(sample_count > 50, 50, 0)), LAMBDA i: ordered[1 + i * (sample_count - 1) // 49])
        ) AS drawn
    FROM sorted
    ORDER BY series_id, side, run_id;
