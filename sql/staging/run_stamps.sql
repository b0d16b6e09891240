-- Internal: one row a run, with a number that changes when anything stored about it does.
CREATE VIEW run_stamps AS
WITH parts AS (
    SELECT
        run_id,
        hash(stored_runs) AS part
    FROM stored_runs
    UNION ALL
    SELECT
        run_id,
        hash(history_time, repository, is_held) AS part
    FROM run_commits
    UNION ALL
    SELECT
        run_id,
        hash(series_id, value, low, high, stddev, n, samples, unit, estimator, higher_is_better, is_primary, tags)
            AS part
    FROM stored_results
    UNION ALL
    SELECT
        run_id,
        hash(stored_op_totals) AS part
    FROM stored_op_totals
    UNION ALL
    SELECT
        run_id,
        hash(stored_diagnostics) AS part
    FROM stored_diagnostics
    UNION ALL
    SELECT
        run_id,
        hash(stored_acceptances) AS part
    FROM stored_acceptances
    UNION ALL
    SELECT
        run_id,
        hash(source, member, piece) AS part
    FROM stored_sources
)

SELECT
    run_id,
    sum(part) AS total
FROM parts
GROUP BY run_id;
