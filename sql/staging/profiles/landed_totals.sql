-- Internal: one row a group of ops as summed at landing, with the columns of `summed_ops`.
CREATE MACRO landed_totals(run_ids, devices) AS TABLE
    SELECT
        *,
        cast(NULL AS double[]) AS usecs,
        cast(NULL AS integer) AS layer,
        cast(NULL AS varchar) AS layer_path
    FROM stored_op_totals
    WHERE run_id IN (SELECT unnest(run_ids)) AND on_devices(device, devices);
