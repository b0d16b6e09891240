-- Internal: one row a listed run whose single ops show layers.
CREATE MACRO layered_runs(run_ids) AS TABLE
    SELECT DISTINCT run_id
    FROM stored_ops
    WHERE run_id IN (SELECT unnest(run_ids)) AND layer_path_of(layer_path, names) IS NOT NULL;
