-- One row a run, category and group of ops, batches included: what `benchhouse profile` shows. It reads the raw ops.
-- `grain` is shape (op, dims, dtypes and kernel), op, layer, dtype or kernel; columns outside it are NULL.
--
-- category, layer, layer_path, op, dims, dtypes: As in `ops`.
-- kernel: The code path, such as hmx-tiled.
-- count, tot_usec, avg_usec, max_usec, avg_cycles, max_cycles, share_pct: As in `op_rollup`.
-- avg_pmu, max_pmu: The mean and the largest value of the counter at `pmu_index`, which counts from 0.
-- p50_usec, p95_usec, p99_usec: Percentiles of a call's self time, interpolated.
CREATE MACRO op_profile(selector, grain := 'shape', pattern := NULL, pmu_index := NULL) AS TABLE
    WITH summed AS (  -- noqa: ST03
        SELECT *
        FROM summed_ops(
                (SELECT list(run_id) FROM selected_runs(selector)), NULL, pattern, NULL, NULL, grain = 'layer', TRUE
            )
    )

    SELECT * EXCLUDE (device, is_op)
    FROM grouped_totals('summed', grain, FALSE, pmu_index);
