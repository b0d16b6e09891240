-- Internal: one row that says how much of the history a search for steps could see.
-- `measured` and `points` name tables with rows of `history` and of history_points.
CREATE MACRO search_coverage(measured, points, shortest) AS TABLE
    WITH long_enough AS (
        SELECT count(*) AS series
        FROM query_table(points) AS course
        WHERE course.point = shortest
    )

    SELECT
        (FROM long_enough) AS searched,
        count(DISTINCT series_id) - (FROM long_enough) AS too_short,
        count(DISTINCT run_id) FILTER (WHERE NOT is_baseline) AS runs_left_out
    FROM query_table(measured);
