-- One row a run and op group, in the order of history within its suite, backend, host and device.
--
-- position: The run's place among those that have the group, from 1: by commit depth, else commit time, else start.
-- op, dims, dtypes, kernels, count, tot_usec, avg_usec, max_usec, share_pct: As in `op_rollup`.
-- per_call_pct: How much longer the mean call takes than in the run before.
CREATE VIEW op_history AS
WITH dated AS (
    SELECT
        runs.suite,
        runs.backend,
        runs.host,
        runs.device,
        runs.matrix,
        op_rollup.* EXCLUDE (category, avg_cycles, max_cycles),
        runs.label,
        runs.commit_sha,
        runs.started_at,
        runs.landed_at,
        coalesce(runs.commit_time, runs.started_at) AS moment,
        if(
            bool_and(runs.commit_depth IS NOT NULL)
                OVER (PARTITION BY runs.suite, runs.backend, runs.host, runs.device),
            runs.commit_depth,
            0
        ) AS depth
    FROM op_rollup
    INNER JOIN runs ON op_rollup.run_id = runs.run_id
    WHERE runs.status = 'ok'
)

SELECT
    * EXCLUDE (landed_at, moment, depth),
    row_number() OVER in_order AS position,
    100 * (avg_usec / nullif(lag(avg_usec) OVER in_order, 0) - 1) AS per_call_pct
FROM dated
WINDOW in_order AS (
    PARTITION BY suite, backend, host, device, matrix, op, dims, dtypes ORDER BY depth, moment, started_at, landed_at
);
