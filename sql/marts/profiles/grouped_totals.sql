-- Internal: one row a run, category and group of the table named `totals`, which has the columns of `summed_ops`.
-- `grain` is shape, op, layer, dtype or kernel. Batches are always grouped by their size.
CREATE MACRO grouped_totals(totals, grain, by_device, pmu_index) AS TABLE
    WITH sums AS (
        SELECT
            run_id,
            if(by_device, device, NULL) AS device,
            category,
            if(grain = 'layer' AND category != 'batch', layer, NULL) AS layer,
            if(grain IN ('shape', 'op', 'kernel') OR category = 'batch', op, NULL) AS op,
            if(grain = 'shape' OR category = 'batch', dims, NULL) AS dims,
            if(grain IN ('shape', 'dtype'), dtypes, NULL) AS dtypes,
            if(grain IN ('shape', 'kernel'), code_path, NULL) AS kernel,
            min(first_seq) AS first_seq,
            cast(sum(calls) AS bigint) AS count,
            sum(tot_usec) AS tot_usec,
            sum(tot_usec) / sum(calls) AS avg_usec,
            max(max_usec) AS max_usec,
            sum(tot_cycles) / sum(calls) AS avg_cycles,
            max(max_cycles) AS max_cycles,
            sum(tot_pmu[pmu_index + 1]) / nullif(sum(pmu_calls), 0) AS avg_pmu,
            cast(max(max_pmu[pmu_index + 1]) AS bigint) AS max_pmu,
            flatten(list(usecs)) AS usecs,
            if(grain = 'layer' AND category != 'batch', layer_path, NULL) AS layer_path
        FROM query_table(totals)
        GROUP BY ALL
    ),

    -- A row that stands for several calls hides their spread.
    spread AS (
        SELECT
            *,
            if(len(usecs) = count, list_aggregate(usecs, 'quantile_cont', [0.5, 0.95, 0.99]), NULL) AS quantiles
        FROM sums
    )

    SELECT
        * EXCLUDE (first_seq, usecs, quantiles, layer_path),
        100 * tot_usec / nullif(sum(tot_usec) OVER (PARTITION BY run_id, device, category), 0) AS share_pct,
        quantiles[1] AS p50_usec,
        quantiles[2] AS p95_usec,
        quantiles[3] AS p99_usec,
        layer_path,
        is_op(category) AS is_op
    FROM spread
    ORDER BY first_seq;
