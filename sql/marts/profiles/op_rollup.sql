-- One row a run, op, dims and dtypes. Batches are left out. It stays when `prune` drops the run's ops.
--
-- op, dims, dtypes: As in `ops`.
-- category: As in `ops`.
-- kernels: The code paths that ran it, such as hmx-tiled.
-- count: Calls.
-- tot_usec, avg_usec, max_usec: Self time of all calls, of the mean call and of the longest, in microseconds.
-- avg_cycles, max_cycles: Clock cycles of the mean call and of the longest.
-- share_pct: Its part of the run's time in its category.
CREATE VIEW op_rollup AS
WITH sums AS (
    SELECT
        run_id,
        op,
        dims,
        dtypes,
        min(category) AS category,
        string_agg(DISTINCT code_path, ', ' ORDER BY code_path) AS kernels,
        cast(sum(calls) AS bigint) AS count,
        sum(tot_usec) AS tot_usec,
        sum(tot_usec) / sum(calls) AS avg_usec,
        max(max_usec) AS max_usec,
        sum(tot_cycles) / sum(calls) AS avg_cycles,
        max(max_cycles) AS max_cycles
    FROM op_totals
    WHERE is_op(category)
    GROUP BY run_id, op, dims, dtypes
)

SELECT
    *,
    100 * tot_usec / nullif(sum(tot_usec) OVER (PARTITION BY run_id, category), 0) AS share_pct
FROM sums;
