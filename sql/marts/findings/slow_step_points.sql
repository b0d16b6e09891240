-- Internal: one row a row of watched_points that is the first after a slowing step of `changes`, or next to that one.
-- `points` and `steps` name tables with the rows of watched_points and of described_steps. A step that has been
-- accepted or undone is left out.
CREATE MACRO slow_step_points(points, steps) AS TABLE
    WITH newest AS (
        SELECT
            series_id,
            median(value) AS value
        FROM query_table(points)
        WHERE age < (thresholds()).enough_repeats
        GROUP BY series_id
    ),

    located AS (
        SELECT
            step.series_id,
            step.confidence,
            min(later.point) AS point
        FROM query_table(steps) AS step
        INNER JOIN run_order ON step.run_id = run_order.run_id
        INNER JOIN newest ON step.series_id = newest.series_id
        INNER JOIN query_table(points) AS later
            ON step.series_id = later.series_id AND run_order.run_position <= later.run_position
        WHERE
            step.verdict = 'slower' AND NOT step.is_accepted
            AND is_worse_by(later.direction * step.value_after, later.direction * step.value_before, later.least_pct)
            AND (newest.value - step.value_before) / (step.value_after - step.value_before)
            > (thresholds()).left_of_an_undone_step
        GROUP BY step.series_id, step.run_id, step.confidence
    )

    SELECT
        series_id,
        confidence,
        unnest([point - 1, point, point + 1]) AS point
    FROM located;
