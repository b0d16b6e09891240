-- One row a gap of at least `min_cycles` on a track of a thread, within an op or batch on a selector's side.
--
-- seq, device, op, names, dims, dtypes, is_batch, usec, cycles: As in `ops`.
-- thread, track: As in `thread_idle`.
-- from_cycle, to_cycle: Where the gap lies, counted from the op's start.
-- idle_cycles, idle_pct: Its length, and that as a part of the op's cycles.
CREATE MACRO bubbles(selector, min_cycles := 10000) AS TABLE
    WITH side_ops AS (SELECT * FROM selected_ops(selector))  -- noqa: ST03

    SELECT
        described.* EXCLUDE (position),
        steps.thread,
        if(steps.is_dma, 'dma', 'compute') AS track,
        steps.from_cycle - steps.idle_cycles AS from_cycle,
        steps.from_cycle AS to_cycle,
        steps.idle_cycles,
        steps.idle_cycles / steps.cycles * 100 AS idle_pct
    FROM track_steps('side_ops') AS steps
    INNER JOIN described_ops('side_ops') AS described ON steps.run_id = described.run_id AND steps.seq = described.seq
    WHERE steps.idle_cycles >= greatest(min_cycles, 1);
