-- Internal: one row a row of found_steps, newest first, with selectors for its two sides and the cause that a finding
-- names. It is `undone` if the series has since come back three quarters of the way, and else `accepted` or `standing`.
CREATE MACRO dashboard_steps(series_ids, only_primary) AS TABLE
    WITH measured AS MATERIALIZED (
        SELECT
            *,
            bool_or(op_count > 0) OVER (PARTITION BY selector) AS has_profile
        FROM dashboard_runs
    ),

    named AS (
        SELECT
            series_id,
            run_id,
            max(cause) AS cause
        FROM finding_states
        GROUP BY series_id, run_id
    ),

    steps AS (
        SELECT
            *,
            (arg_max(value_after, point) OVER (PARTITION BY series_id) - value_before) / (value_after - value_before)
            <= (thresholds()).left_of_an_undone_step AS is_undone
        FROM found_steps(series_ids, only_primary)
    )

    SELECT
        steps.* EXCLUDE (point, is_accepted, is_undone, started_at),
        CASE WHEN steps.is_accepted THEN 'accepted' WHEN steps.is_undone THEN 'undone' ELSE 'standing' END AS state,
        if(steps.is_primary, 'primary', 'other') AS metrics,
        named.cause,
        b.position,
        b.label,
        b.result_count,
        coalesce(b.commit_time, b.started_at) AS stepped_at,
        a.has_profile AND b.has_profile AS has_profiles,
        -- One ingest may bring several days' runs of one commit.
        if(a.selector = b.selector, a.run_id, a.selector) AS selector_a,
        if(a.selector = b.selector, b.run_id, b.selector) AS selector_b
    FROM steps
    INNER JOIN measured AS a ON steps.previous_run_id = a.run_id
    INNER JOIN measured AS b ON steps.run_id = b.run_id
    LEFT JOIN named ON steps.series_id = named.series_id AND steps.run_id = named.run_id
    ORDER BY stepped_at DESC, b.position DESC, abs(steps.delta_pct) DESC NULLS FIRST, steps.series_id ASC;
