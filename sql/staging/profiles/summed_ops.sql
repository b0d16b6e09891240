-- Internal: one row a group of chosen ops, with the columns of stored_op_totals, as warehouse/loading/op_totals.py
-- makes them. `by_layer` splits the groups by layer, and `with_times` lists the time of each call in `usecs`.
CREATE MACRO summed_ops(run_ids, devices, pattern, head, tail, by_layer, with_times) AS TABLE
    WITH sums AS (
        SELECT
            run_id,
            device,
            category,
            op,
            dims,
            if(category = 'batch', NULL, dtypes) AS dtypes,
            code_path,
            if(by_layer AND layer_path IS NULL, names, NULL) AS names,
            if(by_layer, layer_path, NULL) AS recorded_path,
            min(position) AS first_seq,
            sum(calls) AS calls,
            sum(usec) AS tot_usec,
            max(if(calls = 1, usec, max_usec)) AS max_usec,
            sum(cycles) AS tot_cycles,
            max(cycles) AS max_cycles,
            count(cycles / nullif(usec, 0)) AS clocked_calls,
            sum(cycles / nullif(usec, 0)) AS tot_mhz,
            count(pmu) AS pmu_calls,
            [
                sum(pmu[1]), sum(pmu[2]), sum(pmu[3]), sum(pmu[4]), sum(pmu[5]), sum(pmu[6]), sum(pmu[7]), sum(pmu[8])
            ] AS tot_pmu,
            [
                max(pmu[1]), max(pmu[2]), max(pmu[3]), max(pmu[4]), max(pmu[5]), max(pmu[6]), max(pmu[7]), max(pmu[8])
            ] AS max_pmu,
            list(usec) FILTER (WHERE with_times AND calls = 1) AS usecs
        FROM chosen_ops(run_ids, devices, pattern, head, tail)
        GROUP BY ALL
    )

    SELECT
        * EXCLUDE (names, recorded_path),
        layer_of(coalesce(recorded_path, names)) AS layer,
        layer_path_of(recorded_path, names) AS layer_path
    FROM sums;
