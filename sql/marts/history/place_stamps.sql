-- Internal: one row a place with at least `least_runs` baseline runs, and a number that changes with anything that its
-- steps rest on. `left_out` lists the runs that the search passes over.
CREATE MACRO place_stamps(least_runs, left_out) AS TABLE
    WITH parts AS (
        SELECT
            run_id,
            hash(series_id, variant, value, unit, higher_is_better, is_primary) AS part
        FROM series_results
        UNION ALL
        SELECT
            run_id,
            hash(series_id, has_failed) AS part
        FROM result_circumstances
        UNION ALL
        SELECT
            run_id,
            hash(acceptances) AS part
        FROM acceptances
    ),

    each_run AS (
        SELECT
            run_id,
            count(*) AS parts,
            sum(part) AS total
        FROM parts
        GROUP BY run_id
    )

    SELECT
        hex(run_order.place) AS place,
        sum(each_run.parts) AS size,
        sum(
            hash(
                each_run.total, runs.run_id, runs.commit_sha, runs.invocation_id, runs.started_at,
                run_order.run_position, runs.run_id IN (SELECT unnest(cast(left_out AS varchar[])))
            )
        ) AS stamp
    FROM each_run
    INNER JOIN runs ON each_run.run_id = runs.run_id
    INNER JOIN run_order ON runs.run_id = run_order.run_id
    WHERE run_order.is_baseline
    GROUP BY run_order.place
    HAVING count(*) >= max(least_runs);
