-- One row an accelerator's point of a size sweep, against the fastest CPU setting at that size. Params that both
-- have must agree, except a precision that the CPU never ran. `run_ids := [...]` limits the runs that count.
--
-- speedup: cpu_s / seconds. Above 1, the accelerator is faster.
-- verdict: `accelerator` or `cpu` if that side's interval lies wholly below the other's; else `tie`,
--     `too_few_samples` or `no_baseline`.
-- cpu_s, cpu_threads, cpu_params, cpu_run_id: The time, thread count, params and run of the fastest CPU setting.
-- cpu_1t_s, speedup_1t: The time on one thread, and the speedup over it.
-- cpu_mt_s, cpu_mt_threads, speedup_mt, verdict_mt: The same for the fastest setting other than one thread.
CREATE MACRO sweep_speedups(run_ids := NULL) AS TABLE
    WITH points AS (
        SELECT * FROM sweep_points(run_ids := run_ids)
        WHERE elements IS NOT NULL
    ),

    offered AS (
        SELECT DISTINCT
            run_id,
            kernel,
            accelerator = 'cpu' AS is_cpu
        FROM points
    ),

    nearest AS (
        SELECT
            neighbours.*,
            ours.kernel
        FROM offered AS ours
        INNER JOIN sweep_neighbours AS neighbours ON ours.run_id = neighbours.run_id
        INNER JOIN offered AS theirs ON neighbours.cpu_run_id = theirs.run_id AND ours.kernel = theirs.kernel
        WHERE theirs.is_cpu AND NOT ours.is_cpu
        QUALIFY origin = arg_min(origin, distance) OVER (PARTITION BY ours.run_id, ours.kernel)
    ),

    rivals AS (
        -- One of each backend's repeats: the best of several would flatter the CPU.
        SELECT
            run_id,
            kernel,
            arg_min(cpu_run_id, (distance, cpu_run_id)) AS cpu_run_id
        FROM nearest
        GROUP BY run_id, kernel, backend, matrix
    ),

    cpu_points AS (
        SELECT
            rivals.run_id,
            cpu.kernel,
            cpu.size,
            {
                'seconds': cpu.seconds,
                'threads': cpu.threads,
                'low_s': cpu.low_s,
                'high_s': cpu.high_s,
                'params': cpu.params,
                'run_id': cpu.run_id
            } AS setting,
            list(DISTINCT cpu.params['precision']) OVER (PARTITION BY rivals.run_id, cpu.kernel) AS precisions
        FROM rivals
        INNER JOIN points AS cpu ON rivals.cpu_run_id = cpu.run_id AND rivals.kernel = cpu.kernel
        WHERE cpu.accelerator = 'cpu'
    ),

    fastest AS (
        SELECT
            points.run_id,
            points.series_id,
            min(cpu.setting) AS best,
            min(cpu.setting) FILTER (WHERE cpu.setting.threads = 1) AS single,
            min(cpu.setting) FILTER (WHERE cpu.setting.threads IS DISTINCT FROM 1) AS multi
        FROM points
        INNER JOIN cpu_points AS cpu
            ON points.run_id = cpu.run_id AND points.kernel = cpu.kernel AND points.size = cpu.size
        WHERE
            points.accelerator <> 'cpu'
            AND params_agree(
                params_without(
                    points.params, [if(list_contains(cpu.precisions, points.params['precision']), '', 'precision')]
                ),
                cpu.setting.params
            )
        GROUP BY points.run_id, points.series_id
    )

    SELECT
        points.*,
        best.seconds / points.seconds AS speedup,
        sweep_verdict(points.low_s, points.high_s, best) AS verdict,
        best.seconds AS cpu_s,
        best.threads AS cpu_threads,
        best.params AS cpu_params,
        best.run_id AS cpu_run_id,
        single.seconds AS cpu_1t_s,
        single.seconds / points.seconds AS speedup_1t,
        multi.seconds AS cpu_mt_s,
        multi.threads AS cpu_mt_threads,
        multi.seconds / points.seconds AS speedup_mt,
        sweep_verdict(points.low_s, points.high_s, multi) AS verdict_mt
    FROM points
    LEFT JOIN fastest ON points.run_id = fastest.run_id AND points.series_id = fastest.series_id
    WHERE points.accelerator <> 'cpu';
