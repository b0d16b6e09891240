-- Internal: one row a span on a track of dashboard_tracks, or a bubble between spans, which has no event.
-- Each op has its `earliest` few; `stretches` is how many it has in all.
CREATE MACRO dashboard_stretches(of_run, earliest) AS TABLE
    WITH drawn_calls AS MATERIALIZED (  -- noqa: ST03
        FROM dashboard_calls(of_run)
    ),

    stretches AS (
        SELECT
            seq,
            thread,
            if(event = 'DMA', 'dma', 'compute') AS track,
            event,
            from_cycle,
            to_cycle
        FROM op_spans('drawn_calls')
        WHERE is_known AND event IS NOT NULL
        UNION ALL
        SELECT
            seq,
            thread,
            if(is_dma, 'dma', 'compute') AS track,
            NULL AS event,
            from_cycle - idle_cycles AS from_cycle,
            steps.from_cycle AS to_cycle
        FROM track_steps('drawn_calls') AS steps
        WHERE idle_cycles > 0
    )

    SELECT
        *,
        to_cycle - from_cycle AS cycles,
        count(*) OVER (PARTITION BY seq) AS stretches
    FROM stretches
    QUALIFY row_number() OVER (PARTITION BY seq ORDER BY from_cycle, thread, track, to_cycle, event) <= earliest
    ORDER BY seq, from_cycle, thread, track, to_cycle, event;
