-- Internal: one row an accelerator's run and kernel, and a run that holds the CPU times to judge it by. That is the
-- run itself; else those of its invocation; else, where each run is one device's, those of the nearest invocation
-- in its suite and on its host. Of repeats, the newest counts.
CREATE VIEW sweep_rivals AS
WITH swept AS (
    SELECT
        sweep_points.run_id,
        sweep_points.kernel,
        sweep_points.accelerator = 'cpu' AS is_cpu,
        bool_and(sweep_points.is_placed_by_run) AS is_placed_by_run
    FROM sweep_points
    WHERE sweep_points.elements IS NOT NULL
    GROUP BY ALL
),

described AS (
    SELECT
        swept.*,
        runs.* EXCLUDE (run_id)
    FROM swept
    INNER JOIN runs ON swept.run_id = runs.run_id
),

candidates AS (
    SELECT
        ours.run_id,
        ours.kernel,
        cpu.run_id AS cpu_run_id,
        cpu.backend,
        cpu.matrix,
        cpu.started_at,
        if(ours.run_id = cpu.run_id, cpu.run_id, cpu.invocation_id) AS origin,
        [
            cast(ours.run_id <> cpu.run_id AS double),
            cast(ours.commit_sha IS DISTINCT FROM cpu.commit_sha AS double),
            cast(ours.invocation_id <> cpu.invocation_id AS double),
            abs(epoch(ours.started_at) - epoch(cpu.started_at))
        ] AS distance
    FROM described AS ours
    INNER JOIN described AS cpu ON ours.kernel = cpu.kernel AND ours.suite = cpu.suite AND ours.host = cpu.host
    WHERE
        cpu.is_cpu AND NOT ours.is_cpu
        AND (ours.invocation_id = cpu.invocation_id OR (ours.is_placed_by_run AND cpu.is_placed_by_run))
    QUALIFY origin = arg_min(origin, distance) OVER (PARTITION BY ours.run_id, ours.kernel)
)

SELECT
    run_id,
    kernel,
    arg_min(cpu_run_id, (distance[2], -epoch(started_at), cpu_run_id)) AS cpu_run_id
FROM candidates
GROUP BY run_id, kernel, backend, matrix;
