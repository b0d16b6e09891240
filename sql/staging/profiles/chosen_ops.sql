-- Internal: one row a stored op or batch that the flags of `profile` choose. `position` orders a run's rows.
-- head and tail count the matching ops of each device, and bring the batches of those along. Where only batches
-- match, they count batches.
CREATE MACRO chosen_ops(run_ids, devices, pattern, head, tail) AS TABLE
    WITH matching AS NOT MATERIALIZED (
        SELECT *
        FROM stored_ops
        WHERE
            run_id IN (SELECT unnest(run_ids))
            AND on_devices(device, devices)
            AND (pattern IS NULL OR op_matches(stored_ops, cast(pattern AS varchar)))
    ),

    turns AS NOT MATERIALIZED (
        SELECT
            run_id,
            device,
            seq,
            batch_seq,
            category = 'batch' AS is_batch,
            if(head IS NULL, -seq, seq) AS turn
        FROM matching
        WHERE coalesce(head, tail) IS NOT NULL
    ),

    earliest AS (
        SELECT *
        FROM turns
        QUALIFY row_number() OVER (PARTITION BY run_id, device, is_batch ORDER BY turn) <= coalesce(head, tail)
    ),

    within_count AS (
        SELECT *
        FROM earliest
        QUALIFY NOT is_batch OR bool_and(is_batch) OVER (PARTITION BY run_id, device)
    ),

    with_batches AS (
        SELECT * FROM within_count
        UNION
        SELECT turns.*
        FROM turns
        SEMI JOIN within_count ON turns.run_id = within_count.run_id AND turns.batch_seq = within_count.batch_seq
        WHERE turns.is_batch
    ),

    counted AS (
        SELECT
            run_id,
            seq,
            row_number() OVER (ORDER BY device, seq) AS position
        FROM with_batches
    )

    SELECT
        *,
        seq AS position
    FROM matching
    WHERE coalesce(head, tail) IS NULL
    UNION ALL
    SELECT
        stored_ops.*,
        counted.position
    FROM stored_ops
    INNER JOIN counted ON stored_ops.run_id = counted.run_id AND stored_ops.seq = counted.seq
    WHERE coalesce(head, tail) IS NOT NULL;
