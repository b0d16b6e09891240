-- Internal: one row a witness, which is a series that shows how the machine behaved during the runs of others.
-- They are the `most` primary series with the most results, in each place that has rows in the table named `points`.
-- The choice does not depend on the series that are searched, so a pattern never changes a step's confidence.
CREATE MACRO witness_series(points, most) AS TABLE
    WITH searched_runs AS (
        SELECT *
        FROM run_order
        WHERE is_baseline
        QUALIFY bool_or(run_id IN (SELECT course.run_id FROM query_table(points) AS course)) OVER (PARTITION BY place)
    ),

    measured AS NOT MATERIALIZED (
        SELECT
            searched_runs.place,
            searched_runs.run_position,
            series_results.series_id,
            series_results.value
        FROM series_results
        INNER JOIN searched_runs ON series_results.run_id = searched_runs.run_id
        WHERE series_results.is_primary AND series_results.value > 0
    ),

    longest AS (
        SELECT series_id
        FROM measured
        GROUP BY place, series_id
        QUALIFY row_number() OVER (PARTITION BY place ORDER BY count(*) DESC, series_id ASC) <= most
    )

    SELECT
        measured.place,
        measured.series_id,
        list(measured.run_position) AS run_positions,
        list(ln(measured.value)) AS logarithms
    FROM measured
    SEMI JOIN longest ON measured.series_id = longest.series_id
    GROUP BY measured.place, measured.series_id;
