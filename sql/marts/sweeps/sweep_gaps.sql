-- Internal: one row a setting, with how far it is behind the best. `pair_rows` names a table with rows like those of
-- ab_turns, where x is the best. p_value is one-sided, and NULL where nothing can tell the two apart.
-- The noise is that of ab_errors, except between two settings of one run, which share whatever moves a whole run.
-- A slow spell can hold all the samples of a setting, so each counts as one sample, with the spread that the run's
-- noisier settings show.
CREATE MACRO sweep_gaps(pair_rows) AS TABLE
    WITH sourced AS (
        SELECT
            *,
            noise_source = 'samples' AND is_ratio AND x.run_ids = y.run_ids AS is_in_one_run,
            greatest(
                x.sample_error * sqrt(x.sample_df + 1) / x.value, y.sample_error * sqrt(y.sample_df + 1) / y.value
            ) AS own_spread,
            greatest(own_spread, quantile_cont(own_spread, 0.9) OVER (PARTITION BY y.run_ids)) AS spread,
            2 * spread * spread + pow((thresholds()).usual_noise_pct / 100, 2) AS variance
        FROM ab_errors(pair_rows)
    ),

    sized AS (
        SELECT
            *,
            if(is_in_one_run, sqrt(variance), standard_error) AS error,
            if(is_in_one_run OR noise_source = 'history', least(df, (thresholds()).single_run_df), df) AS freedom,
            [
                100 * if(is_ratio, exp(least(bound, 700)) - 1, bound / nullif(x.value, 0))
                FOR bound IN [change - error * t_critical(freedom), change + error * t_critical(freedom)]
                IF bound IS NOT NULL
            ] AS bounds
        FROM sourced
    )

    SELECT
        y.series_id,
        noise_source,
        list_min(bounds) AS ci_low,
        list_max(bounds) AS ci_high,
        CASE
            WHEN noise_source IS NULL OR change = 0 THEN NULL
            WHEN is_assumed AND NOT is_in_one_run AND is_ratio AND abs(change) < (thresholds()).large_change THEN NULL
            ELSE t_tail(change / error, freedom) / 2
        END AS p_value
    FROM sized;
