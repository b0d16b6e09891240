-- Internal: one row an op of the table named `chosen`, with the columns that timelines show of it.
CREATE MACRO described_ops(chosen) AS TABLE
    SELECT
        run_id,
        seq,
        position,
        device,
        op,
        names,
        dims,
        dtypes,
        category = 'batch' AS is_batch,
        usec,
        cycles
    FROM query_table(chosen)
    -- The batches of generations 3 to 5 are timed on the host, and have no place on the device's clock.
    WHERE layout IS DISTINCT FROM 'batch';
