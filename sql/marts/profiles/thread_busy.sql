-- One row an op or batch on a selector's side, a thread and an event: how long the thread was busy with it.
--
-- seq, device, op, names, dims, dtypes, is_batch, usec, cycles: As in `ops`.
-- thread, event: As in `spans`.
-- busy_cycles: The union of the event's spans within the op, so that overlapping ones count once.
-- busy_pct: The same as a part of the op's cycles.
CREATE MACRO thread_busy(selector) AS TABLE
    WITH side_ops AS (SELECT * FROM selected_ops(selector))  -- noqa: ST03

    SELECT * EXCLUDE (position)
    FROM busy_threads('side_ops')
    WHERE thread IS NOT NULL;
