-- Internal: one row a row of `thread_idle` for the ops of dashboard_calls.
CREATE MACRO dashboard_tracks(of_run) AS TABLE
    WITH drawn_calls AS MATERIALIZED (  -- noqa: ST03
        FROM dashboard_calls(of_run)
    )

    SELECT * EXCLUDE (longest_bubbles)
    FROM idle_threads('drawn_calls', 0)
    WHERE thread IS NOT NULL
    ORDER BY position, thread, track;
