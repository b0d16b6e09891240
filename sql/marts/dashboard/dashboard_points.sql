-- Internal: one row a row of placed_history in the table that `measured` names, in the unit of its series' newest
-- baseline run.
CREATE MACRO dashboard_points(measured) AS TABLE
    SELECT
        series_id,
        position,
        run_id,
        commit_sha,
        started_at,
        is_baseline,
        value,
        unit
    FROM query_table(measured)
    QUALIFY unit = arg_max(unit, position + if(is_baseline, 1e12, 0)) OVER (PARTITION BY series_id)
    ORDER BY series_id, position;
