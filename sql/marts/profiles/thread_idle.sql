-- One row an op or batch on a selector's side, a thread that was active in it, and a track.
--
-- seq, device, op, names, dims, dtypes, is_batch, usec, cycles: As in `ops`.
-- thread: As in `spans`.
-- track: dma, or compute for all other events. HMX has no DMA.
-- busy_cycles, idle_cycles, unknown_cycles: The op's cycles, divided. Time after lost records is unknown, not idle.
-- idle_pct, unknown_pct: The same as parts of the op's cycles.
CREATE MACRO thread_idle(selector) AS TABLE
    WITH side_ops AS (SELECT * FROM selected_ops(selector))  -- noqa: ST03

    SELECT * EXCLUDE (position, longest_bubbles, avg_idle_pct)
    FROM idle_threads('side_ops', 0)
    WHERE thread IS NOT NULL;
