-- Internal: one row an event of a Chrome trace, as JSON, for the ops in the table named `chosen` and their spans.
-- A device is a process. Cycles become time at the device's mean clock rate, and ops without a start lie end to end.
CREATE MACRO trace_events(chosen) AS TABLE
    WITH shown AS (
        SELECT *
        FROM query_table(chosen)
        WHERE layout IS DISTINCT FROM 'batch'
    ),

    processes AS (
        SELECT
            run_id,
            device,
            row_number() OVER (ORDER BY run_id, device) AS pid,
            min(start_cycles) AS first_cycle,
            min(min(start_ns)) OVER (PARTITION BY run_id) AS first_ns,
            coalesce(
                sum(cycles) FILTER (WHERE category = 'batch') / nullif(sum(usec) FILTER (WHERE category = 'batch'), 0),
                sum(cycles) / nullif(sum(usec), 0),
                1000
            ) AS mhz
        FROM shown
        GROUP BY run_id, device
    ),

    slices AS (
        SELECT
            shown.*,
            processes.pid,
            coalesce(
                (shown.start_ns - processes.first_ns) / 1000,
                (shown.start_cycles - processes.first_cycle) / processes.mhz,
                sum(shown.usec) OVER (PARTITION BY processes.pid ORDER BY shown.seq) - shown.usec
            ) AS ts,
            coalesce(
                shown.duration_ns / 1000,
                if(shown.start_cycles IS NULL, shown.usec, shown.cycles / processes.mhz)
            ) AS dur
        FROM shown
        INNER JOIN processes ON shown.run_id = processes.run_id AND shown.device IS NOT DISTINCT FROM processes.device
    ),

    -- Spans of one thread overlap without nesting, which only asynchronous events may do.
    span_edges AS (
        SELECT
            processes.pid,
            'thread ' || spans.thread || ' ' || spans.event AS title,
            spans.info,
            row_number() OVER () AS id,
            unnest(['b', 'e']) AS phase,
            (unnest([spans.start_cycles, spans.end_cycles]) - processes.first_cycle) / processes.mhz AS ts
        FROM (
            SELECT spans.*
            FROM spans
            SEMI JOIN shown ON spans.run_id = shown.run_id AND spans.batch_seq = shown.seq AND shown.category = 'batch'
            UNION
            SELECT spans.*
            FROM spans
            SEMI JOIN shown ON spans.run_id = shown.run_id AND spans.first_seq = shown.seq
        ) AS spans
        INNER JOIN processes ON spans.run_id = processes.run_id AND spans.device = processes.device
        WHERE spans.start_cycles IS NOT NULL AND spans.end_cycles IS NOT NULL
    )

    SELECT
        json_object(
            'ph', 'M', 'name', 'process_name', 'pid', pid, 'args', json_object('name', concat(device, ' ', run_id))
        ) AS event
    FROM processes
    UNION ALL
    SELECT
        json_object(
            'ph', 'X', 'name', op, 'cat', category, 'pid', pid, 'tid', coalesce(thread, if(category = 'batch', 1, 2)),
            'ts', round(ts, 3), 'dur', round(round(ts + dur, 3) - round(ts, 3), 3),
            'args', json_object('names', names, 'dims', dims, 'dtypes', dtypes, 'kernel', kernel, 'usec', usec)
        ) AS event
    FROM slices
    UNION ALL
    SELECT
        json_object(
            'ph', phase, 'name', title, 'cat', 'span', 'pid', pid, 'tid', 0, 'id2', json_object('local', 's' || id),
            'ts', round(greatest(ts, 0), 3), 'args', json_object('info', info)
        ) AS event
    FROM span_edges;
