-- Internal: one row a row of finding_states that is confirmed or the environment's, and has later points.
-- `points` names a table with the rows of watched_points.
--
-- newest_sha, newest_run_id, previous_run_id: The commit and the run of the newest point, and the run before it.
-- has_left_history: Whether the run that showed it is no longer on the baseline branch, as after a forced push.
-- looks_undone: Whether the newest point has gone half of the way back, from the finding or from the points before it.
-- has_stayed_undone: Whether the last few points are as good as before the finding.
CREATE MACRO standing_findings(points) AS TABLE
    WITH standing AS MATERIALIZED (
        SELECT
            state.*,
            bad.point IS NULL AS has_left_history,
            coalesce(bad.point, good.point, 0) AS bad_point,
            if(state.higher_is_better, -1, 1) * state.value_before AS cost_before,
            if(state.higher_is_better, -1, 1) * (state.value_after - state.value_before) AS rise
        FROM finding_states AS state
        LEFT JOIN query_table(points) AS bad ON state.series_id = bad.series_id AND state.run_id = bad.run_id
        LEFT JOIN query_table(points) AS good ON state.series_id = good.series_id AND state.good_run_id = good.run_id
        WHERE state.status IN ('confirmed', 'environment') AND NOT state.is_accepted
    ),

    newest AS (
        SELECT
            series_id,
            arg_min(commit_sha, age) AS newest_sha,
            arg_min(run_id, age) AS newest_run_id,
            any_value(run_id) FILTER (WHERE age = 1) AS previous_run_id,
            max(point) AS last_point,
            arg_min(cost, age) AS cost,
            any_value(usual) FILTER (WHERE age = 1) AS usual_before,
            median(cost) AS typical_cost
        FROM query_table(points)
        WHERE age <= (thresholds()).further_nights
        GROUP BY series_id
    )

    SELECT
        standing.* EXCLUDE (bad_point, cost_before, rise),
        newest.newest_sha,
        newest.newest_run_id,
        newest.previous_run_id,
        newest.cost < greatest(standing.cost_before + standing.rise, newest.usual_before) - standing.rise / 2
            AS looks_undone,
        newest.last_point - standing.bad_point >= (thresholds()).further_nights
        AND NOT is_worse_by(newest.typical_cost, standing.cost_before, standing.least_pct / 2) AS has_stayed_undone
    FROM standing
    INNER JOIN newest ON standing.series_id = newest.series_id AND standing.bad_point < newest.last_point
    ORDER BY standing.bad_point, standing.finding_id;
