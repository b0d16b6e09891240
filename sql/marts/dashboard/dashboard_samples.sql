-- Internal: one row a listed run and series, with the quartiles of its samples. `drawn` is the samples in order, or 50
-- evenly spaced ones from the least to the greatest.
CREATE MACRO dashboard_samples(run_ids) AS TABLE
    WITH sorted AS (
        SELECT
            run_id,
            series_id,
            value,
            low,
            high,
            list_sort(nullif(samples, [])) AS ordered,
            len(ordered) AS sample_count
        FROM series_results
        WHERE is_among(run_id, run_ids)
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
    ORDER BY run_id, series_id;
