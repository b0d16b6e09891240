-- Internal: one row a row of ab_errors, corrected by what the other benchmarks of the same runs show.
-- Where a side is a single run and nearly all of them moved one way, the machine may have. run_shift is then their
-- median change, and a benchmark is tested on `own_change`, which is how much further it went.
CREATE MACRO ab_shifts(error_rows) AS TABLE
    WITH grouped AS MATERIALIZED (
        SELECT
            *,
            if(y.higher_is_better, -1, 1) AS direction,
            if(
                is_ratio AND noise_source IS NOT NULL AND least(x.runs, y.runs) = 1,
                hash(x.run_ids, y.run_ids, if(y.is_primary, '', y.metric)),
                NULL
            ) AS peers
        FROM query_table(error_rows)
    ),

    crowds AS (
        SELECT
            peers,
            median(direction * change) AS middle,
            quantile_cont(direction * change, [0.1, 0.9])[if(middle > 0, 1, 2)] AS laggard,
            laggard / middle >= (thresholds()).laggard_share
            AND abs(middle) >= least((thresholds()).least_shift, 2 * median(standard_error)) AS is_shifted,
            -- A standard deviation by two robust means, since many benchmarks may really have changed.
            least(mad(direction * change) / 0.6745, quantile_cont(abs(change), 1 / 3) / 0.4307) AS scatter
        FROM grouped
        WHERE peers IS NOT NULL
        GROUP BY peers
        HAVING count(*) >= (thresholds()).least_peers
    )

    SELECT
        grouped.* EXCLUDE (peers, direction, standard_error),
        if(is_shifted, middle, NULL) AS run_shift,
        CASE
            WHEN run_shift IS NULL THEN change
            -- One that stayed behind has not changed the other way.
            WHEN change * (change - direction * middle) <= 0 THEN 0
            ELSE change - direction * middle
        END AS own_change,
        if(is_shifted OR is_assumed, greatest(standard_error, scatter), standard_error) AS standard_error
    FROM grouped
    LEFT JOIN crowds ON grouped.peers = crowds.peers;
