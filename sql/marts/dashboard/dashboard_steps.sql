-- Internal: one row a row of described_steps. `found` is what the search for steps gave, as JSON, and `left_out` the
-- runs that it passed over.
-- A step `is_undone` if the series has since come back three quarters of the way, or further.
CREATE MACRO dashboard_steps(found, left_out) AS TABLE
    WITH searched AS (
        SELECT
            from_json(
                found,
                '[{"series_id":"TEXT","point":"BIGINT","value_before":"DOUBLE","value_after":"DOUBLE",'
                || '"confidence":"DOUBLE"}]'
            ) AS steps
    ),

    stepped AS NOT MATERIALIZED (  -- noqa: ST03
        FROM dashboard_history((SELECT list_transform(searched.steps, LAMBDA step: step.series_id) FROM searched))
    ),

    courses AS MATERIALIZED (  -- noqa: ST03
        FROM history_points('stepped', left_out)
    )

    SELECT
        described.*,
        runs.place,
        runs.position,
        runs.label,
        coalesce(runs.commit_time, runs.started_at) AS stepped_at,
        arg_max(described.value_after, runs.position) OVER (PARTITION BY described.series_id) AS level_now,
        (level_now - described.value_before) / (described.value_after - described.value_before)
        <= (thresholds()).left_of_an_undone_step AS is_undone
    FROM described_steps('stepped', 'courses', (SELECT searched.steps FROM searched)) AS described
    INNER JOIN dashboard_runs AS runs ON described.run_id = runs.run_id
    ORDER BY stepped_at DESC, runs.position DESC, abs(described.delta_pct) DESC NULLS FIRST, described.series_id ASC;
