-- Internal: one row a step in a series, newest commit first. These are the rows of `benchhouse changes`.
-- `measured` and `points` name tables with rows of `history` and of history_points. `found` is what the search
-- gave: a list of {series_id, point, value_before, value_after, confidence}.
CREATE MACRO described_steps(measured, points, found) AS TABLE
    WITH steps AS (
        SELECT
            step.*,
            course.* EXCLUDE (series_id, point, value),
            coalesce(course.commit_sha, course.run_id) AS place
        FROM (SELECT unnest(found, recursive := TRUE)) AS step
        INNER JOIN query_table(points) AS course ON step.series_id = course.series_id AND step.point = course.point
    ),

    -- A step's place can shift a little as more runs land, so an acceptance holds for the nearest step like it.
    decisions AS (
        SELECT
            steps.series_id,
            steps.point,
            acceptances.is_accepted,
            acceptances.note,
            acceptances.decided_at
        FROM acceptances
        INNER JOIN query_table(points) AS course
            ON acceptances.series_id = course.series_id AND list_contains(course.run_ids, acceptances.run_id)
        INNER JOIN steps ON course.series_id = steps.series_id
        WHERE
            abs(steps.point - course.point) <= (thresholds()).acceptance_reach
            AND acceptances.is_rise = (steps.value_after > steps.value_before)
        QUALIFY row_number() OVER (
                PARTITION BY acceptances.series_id, acceptances.run_id, acceptances.decided_at
                ORDER BY abs(steps.point - course.point), steps.point
            ) = 1
    ),

    standing AS (
        SELECT *
        FROM decisions
        QUALIFY row_number() OVER (PARTITION BY series_id, point ORDER BY decided_at DESC) = 1
    )

    SELECT
        history.suite,
        history.backend,
        history.host,
        history.device,
        history.benchmark,
        history.params,
        history.occurrence,
        history.metric,
        history.unit,
        history.is_primary,
        steps.commit_sha,
        steps.previous_commit_sha,
        steps.value_before,
        steps.value_after,
        100 * (steps.value_after - steps.value_before) / nullif(steps.value_before, 0) AS delta_pct,
        if((steps.value_after > steps.value_before) = history.higher_is_better, 'faster', 'slower') AS verdict,
        steps.confidence,
        coalesce(standing.is_accepted, FALSE) AS is_accepted,
        standing.note,
        steps.series_id,
        steps.run_id,
        steps.previous_run_id,
        history.started_at,
        history.variant
    FROM steps
    INNER JOIN query_table(measured) AS history ON steps.series_id = history.series_id AND steps.run_id = history.run_id
    INNER JOIN run_commits AS known ON steps.run_id = known.run_id
    LEFT JOIN standing ON steps.series_id = standing.series_id AND steps.point = standing.point
    ORDER BY
        min(coalesce(known.history_time, history.commit_time, history.started_at)) OVER (PARTITION BY steps.place) DESC,
        max(steps.point) OVER (PARTITION BY steps.place) DESC,
        steps.place ASC,
        abs(delta_pct) DESC NULLS FIRST,
        steps.series_id ASC;
