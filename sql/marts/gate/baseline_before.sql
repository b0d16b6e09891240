-- Internal: at most one row, the last baseline run before a run that measured other code in the same place.
-- `ancestors` are the hashes of its commit and of those before it, nearest first. Without any, history's order decides.
CREATE MACRO baseline_before(of_run, ancestors) AS TABLE
    WITH ordered AS MATERIALIZED (
        SELECT
            run_order.*,
            runs.commit_sha
        FROM run_order
        INNER JOIN runs ON run_order.run_id = runs.run_id
    )

    SELECT earlier.*
    FROM ordered AS earlier
    INNER JOIN ordered AS own ON earlier.place = own.place
    INNER JOIN runs ON own.run_id = runs.run_id
    WHERE
        own.run_id = of_run AND earlier.is_baseline
        AND (runs.dirty OR coalesce(earlier.commit_sha != own.commit_sha, TRUE))
        AND if(len(ancestors) > 0, list_contains(ancestors, earlier.full_sha), earlier.run_position < own.run_position)
    ORDER BY list_position(ancestors, earlier.full_sha) ASC, earlier.run_position DESC
    LIMIT 1;
