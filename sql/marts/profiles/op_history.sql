-- One row a run and op group, in the order of history within its suite, backend, host and device.
--
-- position: The run's place among those that have the group, from 1, in the order of `history`.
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
        run_order.run_position,
        -- Where only one device model or repository is known, the runs that record none belong with it.
        [
            if(min(settings.device_model) OVER place != max(settings.device_model) OVER place, device_model, NULL),
            if(min(settings.repository) OVER place != max(settings.repository) OVER place, repository, NULL)
        ] AS variant
    FROM op_rollup
    INNER JOIN runs ON op_rollup.run_id = runs.run_id
    INNER JOIN run_order ON runs.run_id = run_order.run_id
    INNER JOIN run_settings AS settings ON runs.run_id = settings.run_id
    WHERE NOT run_order.is_abandoned
    WINDOW place AS (PARTITION BY run_order.place)
)

SELECT
    * EXCLUDE (run_position, variant),
    row_number() OVER in_order AS position,
    100 * (avg_usec / nullif(lag(avg_usec) OVER in_order, 0) - 1) AS per_call_pct
FROM dated
WINDOW in_order AS (
    PARTITION BY suite, backend, host, device, variant, matrix, op, dims, dtypes ORDER BY run_position
);
