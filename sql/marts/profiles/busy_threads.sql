-- Internal: the rows of `thread_busy` for the table named `chosen`, and one with no thread for an op without spans.
CREATE MACRO busy_threads(chosen) AS TABLE
    WITH steps AS (
        SELECT
            *,
            max(to_cycle) OVER (
                PARTITION BY run_id, seq, thread, event ORDER BY from_cycle, to_cycle
                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            ) AS covered_until
        FROM op_spans(chosen)
        WHERE is_known
    ),

    events AS (
        SELECT
            run_id,
            seq,
            thread,
            event,
            cast(sum(greatest(to_cycle - greatest(from_cycle, covered_until), 0)) AS bigint) AS busy_cycles
        FROM steps
        GROUP BY run_id, seq, thread, event
    )

    SELECT
        described.*,
        events.thread,
        events.event,
        events.busy_cycles,
        events.busy_cycles / described.cycles * 100 AS busy_pct
    FROM described_ops(chosen) AS described
    LEFT JOIN events ON described.run_id = events.run_id AND described.seq = events.seq;
