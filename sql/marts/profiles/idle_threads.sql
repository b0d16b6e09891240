-- Internal: the rows of `thread_idle` for the table named `chosen`, and one with no thread for an op without spans.
-- Each also has its op's mean over threads, and its track's 15 longest bubbles.
CREATE MACRO idle_threads(chosen, min_cycles) AS TABLE
    WITH tracks AS (
        SELECT
            run_id,
            seq,
            thread,
            if(is_dma, 'dma', 'compute') AS track,
            cast(sum(busy_cycles) AS bigint) AS busy_cycles,
            cast(sum(idle_cycles) AS bigint) AS idle_cycles,
            cast(cycles - sum(busy_cycles) - sum(idle_cycles) AS bigint) AS unknown_cycles,
            sum(idle_cycles) / cycles * 100 AS idle_pct,
            (cycles - sum(busy_cycles) - sum(idle_cycles)) / cycles * 100 AS unknown_pct,
            -- Of equally long ones the earlier comes first: a start is a fraction of the op.
            arg_max(
                struct_pack(
                    cycles := idle_cycles,
                    pct := idle_cycles / cycles * 100,
                    from_cycle := from_cycle - idle_cycles,
                    to_cycle := from_cycle
                ),
                if(idle_cycles >= greatest(min_cycles, 1), idle_cycles - from_cycle / cycles, NULL),
                15
            ) AS longest_bubbles
        FROM track_steps(chosen)
        GROUP BY run_id, seq, thread, is_dma, cycles
    )

    SELECT
        described.*,
        tracks.* EXCLUDE (run_id, seq),
        avg(if(tracks.unknown_pct < 100, tracks.idle_pct, NULL))
            OVER (PARTITION BY described.run_id, described.seq, tracks.track) AS avg_idle_pct
    FROM described_ops(chosen) AS described
    LEFT JOIN tracks ON described.run_id = tracks.run_id AND described.seq = tracks.seq;
