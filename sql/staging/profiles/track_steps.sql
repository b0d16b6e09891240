-- Internal: one row a span on a track of an op, and one for the track's end. A thread has a compute track and, unless
-- it is HMX, a DMA track. `idle_cycles` is the gap before the row, and `busy_cycles` what it adds to the spans so far.
CREATE MACRO track_steps(chosen) AS TABLE
    WITH pieces AS MATERIALIZED (
        SELECT
            * EXCLUDE (event),
            event = 'DMA' AS is_dma
        FROM op_spans(chosen)
    ),

    threads AS (
        SELECT
            run_id,
            seq,
            thread,
            cycles,
            thread != 10 OR bool_or(is_dma) AS has_dma,
            coalesce(min(from_cycle) FILTER (WHERE is_dma IS NULL), cycles) AS known_until
        FROM pieces
        GROUP BY run_id, seq, thread, cycles
        HAVING count(is_dma) > 0
    ),

    closed AS (
        SELECT * FROM pieces
        WHERE is_dma IS NOT NULL
        UNION ALL BY NAME
        SELECT
            run_id,
            seq,
            thread,
            cycles,
            unnest(if(has_dma, [FALSE, TRUE], [FALSE])) AS is_dma,
            FALSE AS is_known,
            known_until AS from_cycle,
            cycles AS to_cycle
        FROM threads
    )

    SELECT
        run_id,
        seq,
        thread,
        is_dma,
        cycles,
        from_cycle,
        greatest(from_cycle - coalesce(max(to_cycle) OVER earlier, 0), 0) AS idle_cycles,
        if(
            is_known, greatest(to_cycle - greatest(from_cycle, max(if(is_known, to_cycle, 0)) OVER earlier), 0), 0
        ) AS busy_cycles
    FROM closed
    WINDOW earlier AS (
        PARTITION BY run_id, seq, thread, is_dma ORDER BY from_cycle, to_cycle
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    );
