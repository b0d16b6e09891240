-- Internal: one row a run, with hashes that change when anything stored about it does, or about a run of its place
-- or its suite. A rebuild keeps the pages whose stamps are the same.
CREATE VIEW dashboard_stamps AS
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
),

sums AS (
    SELECT
        run_id,
        sum(part) AS total
    FROM parts
    GROUP BY run_id
)

SELECT
    runs.run_id,
    runs.place,
    runs.suite,
    hex(sums.total) AS run_stamp,
    hex(sum(sums.total) OVER (PARTITION BY runs.place)) AS place_stamp,
    hex(sum(sums.total) OVER (PARTITION BY runs.suite)) AS suite_stamp
FROM dashboard_runs AS runs
INNER JOIN sums ON runs.run_id = sums.run_id;
