-- Internal: one row a series and stretch of baseline runs between two of its steps. The tables that are named have
-- rows of dashboard_points and of dashboard_steps. Nine in ten runs lie within the band around their own level.
CREATE MACRO dashboard_levels(point_rows, step_rows) AS TABLE
    WITH measured AS (
        SELECT
            series_id,
            position,
            value
        FROM query_table(point_rows)
        WHERE is_baseline
    ),

    stretches AS (
        SELECT
            series_id,
            position,
            value_after AS level
        FROM query_table(step_rows)
        UNION ALL
        SELECT
            series_id,
            0 AS position,
            arg_min(value_before, position) AS level
        FROM query_table(step_rows)
        GROUP BY series_id
    ),

    levelled AS (
        SELECT
            measured.*,
            stretches.position AS stretch,
            coalesce(stretches.level, median(measured.value) OVER whole) AS level,
            min(measured.value) OVER whole > 0 AS is_relative
        FROM measured
        ASOF LEFT JOIN stretches ON measured.series_id = stretches.series_id AND measured.position >= stretches.position
        WINDOW whole AS (PARTITION BY measured.series_id)
    ),

    noise AS (
        SELECT
            series_id,
            quantile_cont((value - level) / if(is_relative, level, 1), [0.05, 0.95]) AS bounds
        FROM levelled
        GROUP BY series_id
        HAVING count(*) >= (thresholds()).least_history
    )

    SELECT
        levelled.series_id,
        min(position) AS first_position,
        max(position) AS last_position,
        level,
        level + bounds[1] * if(is_relative, level, 1) AS band_low,
        level + bounds[2] * if(is_relative, level, 1) AS band_high,
        if(is_relative, 50 * (bounds[2] - bounds[1]), NULL) AS noise_pct
    FROM levelled
    INNER JOIN noise ON levelled.series_id = noise.series_id
    GROUP BY levelled.series_id, stretch, level, is_relative, bounds
    ORDER BY levelled.series_id, first_position;
