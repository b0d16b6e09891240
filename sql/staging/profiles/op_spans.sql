-- Internal: one row a span and an op or batch that it overlaps, cut to that op and counted from its start.
-- `chosen` names a table with the columns of `chosen_ops`. A span that is not `is_known` lacks its start or its
-- stop; with no event, it is the time after a thread's records were lost.
CREATE MACRO op_spans(chosen) AS TABLE
    WITH windows AS (
        SELECT
            run_id,
            seq,
            device,
            category = 'batch' AS is_batch,
            start_cycles,
            cycles
        FROM query_table(chosen)
        WHERE start_cycles IS NOT NULL AND cycles > 0
    ),

    claims AS (
        SELECT
            * EXCLUDE (batch_seq, first_seq, last_seq),
            TRUE AS is_batch,
            batch_seq AS seq
        FROM stored_spans
        WHERE run_id IN (
                SELECT windows.run_id FROM windows
                WHERE windows.is_batch
            )
        UNION ALL
        SELECT
            * EXCLUDE (batch_seq, first_seq, last_seq),
            FALSE AS is_batch,
            unnest(range(first_seq, last_seq + 1)) AS seq
        FROM stored_spans
        WHERE run_id IN (
                SELECT windows.run_id FROM windows
                WHERE NOT windows.is_batch
            )
    ),

    cut AS (
        SELECT
            windows.run_id,
            windows.seq,
            windows.cycles,
            claims.thread,
            claims.event,
            claims.start_cycles IS NOT NULL AND claims.end_cycles IS NOT NULL AS is_known,
            greatest(claims.start_cycles - windows.start_cycles, 0) AS from_cycle,
            least(claims.end_cycles - windows.start_cycles, windows.cycles) AS to_cycle
        FROM claims
        INNER JOIN windows
            ON
                claims.run_id = windows.run_id AND claims.seq = windows.seq
                AND claims.is_batch = windows.is_batch AND claims.device = windows.device
    )

    SELECT *
    FROM cut
    WHERE from_cycle <= to_cycle;
