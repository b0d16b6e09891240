-- Internal: one row an event of a Chrome trace, as JSON, for the ops in the table named `chosen` and their spans.
-- A device is a process. Cycles become time at the device's mean clock rate, and ops without a start lie end to end.
CREATE MACRO trace_events(chosen) AS TABLE
    WITH shown AS (
        SELECT *
        FROM query_table(chosen)
        WHERE layout IS DISTINCT FROM 'batch' AND category != 'function'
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

    timed AS (
        SELECT
            shown.*,
            layer_path_of(shown.layer_path, shown.names) AS layer,
            processes.pid,
            coalesce(shown.thread, if(shown.category = 'op', 1000001, 1000000)) AS tid,
            coalesce(
                (shown.start_ns - processes.first_ns) / 1000,
                (shown.start_cycles - processes.first_cycle) / processes.mhz,
                sum(shown.usec) OVER (PARTITION BY processes.pid ORDER BY shown.seq) - shown.usec
            ) AS begins,
            begins + coalesce(
                shown.duration_ns / 1000,
                if(shown.start_cycles IS NULL, shown.usec, shown.cycles / processes.mhz)
            ) AS ends
        FROM shown
        INNER JOIN processes ON shown.run_id = processes.run_id AND shown.device IS NOT DISTINCT FROM processes.device
    ),

    slices AS (
        SELECT
            pid,
            tid,
            op AS title,
            category,
            round(begins, 3) AS begins,
            round(ends, 3) AS ends,
            json_object(
                'names', names, 'dims', dims, 'dtypes', dtypes, 'kernel', kernel, 'usec', usec, 'layer', layer
            ) AS args,
            category IN ('host', 'runtime') OR round(timed.begins, 3) >= coalesce(
                max(round(timed.ends, 3)) OVER (
                    PARTITION BY pid, tid ORDER BY timed.begins, seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
                ),
                0
            ) AS nests
        FROM timed
    ),

    -- A layer's slice spans the ops in it that follow one another. Each thread's layers get a thread of their own.
    enclosing AS (
        SELECT
            pid,
            tid + 2000000 AS tid,
            begins,
            ends,
            row_number() OVER (PARTITION BY pid, timed.tid ORDER BY begins, seq) AS turn,
            string_split(layer, '/') AS parts
        FROM timed
        WHERE category != 'batch'
    ),

    layer_slices AS (
        SELECT
            pid,
            tid,
            path[-1] AS title,
            len(path) AS depth,
            round(min(begins), 3) AS begins,
            round(max(ends), 3) AS ends
        FROM (
            SELECT
                *,
                turn - row_number() OVER (PARTITION BY pid, tid, path ORDER BY turn) AS stretch
            FROM (
                SELECT
                    *,
                    list_slice(parts, 1, generate_subscripts(parts, 1)) AS path
                FROM enclosing
            ) AS each_layer
        ) AS stretches
        GROUP BY pid, tid, path, stretch
    ),

    shown_spans AS (
        SELECT spans.*
        FROM spans
        SEMI JOIN shown ON spans.run_id = shown.run_id AND spans.batch_seq = shown.seq AND shown.category = 'batch'
        UNION
        SELECT spans.*
        FROM spans
        SEMI JOIN shown ON spans.run_id = shown.run_id AND spans.first_seq = shown.seq
    ),

    -- Perfetto drops a slice that overlaps another of its thread without nesting, unless it is asynchronous.
    overlapping AS (
        SELECT * FROM slices
        WHERE NOT nests
        UNION ALL BY NAME
        SELECT
            processes.pid,
            'thread ' || spans.thread || ' ' || spans.event AS title,
            'span' AS category,
            round(greatest(spans.start_cycles - processes.first_cycle, 0) / processes.mhz, 3) AS begins,
            round(greatest(spans.end_cycles - processes.first_cycle, 0) / processes.mhz, 3) AS ends,
            json_object('info', spans.info) AS args
        FROM shown_spans AS spans
        INNER JOIN processes ON spans.run_id = processes.run_id AND spans.device = processes.device
        WHERE spans.start_cycles IS NOT NULL AND spans.end_cycles IS NOT NULL
    ),

    edges AS (
        SELECT
            *,
            row_number() OVER () AS id,
            unnest(['b', 'e']) AS phase
        FROM overlapping
    )

    SELECT
        json_object(
            'ph', 'M', 'name', 'process_name', 'pid', pid, 'args', json_object('name', concat(device, ' ', run_id))
        ) AS event
    FROM processes
    UNION ALL
    SELECT DISTINCT
        json_object(
            'ph', 'M', 'name', 'thread_name', 'pid', pid, 'tid', tid, 'args', json_object('name', category)
        ) AS event
    FROM timed
    WHERE thread IS NULL
    UNION ALL
    SELECT DISTINCT
        json_object(
            'ph', 'M', 'name', 'thread_name', 'pid', pid, 'tid', tid, 'args', json_object('name', 'layers')
        ) AS event
    FROM layer_slices
    UNION ALL
    (
        SELECT
            json_object(
                'ph', 'X', 'name', title, 'cat', 'layer', 'pid', pid, 'tid', tid,
                'ts', begins, 'dur', round(ends - begins, 3)
            ) AS event
        FROM layer_slices
        ORDER BY depth
    )
    UNION ALL
    SELECT
        json_object(
            'ph', 'X', 'name', title, 'cat', category, 'pid', pid, 'tid', tid,
            'ts', begins, 'dur', round(ends - begins, 3), 'args', args
        ) AS event
    FROM slices
    WHERE nests
    UNION ALL
    SELECT
        json_object(
            'ph', phase, 'name', title, 'cat', category, 'pid', pid, 'tid', 0, 'id2', json_object('local', 's' || id),
            'ts', if(phase = 'b', begins, ends), 'args', args
        ) AS event
    FROM edges;
