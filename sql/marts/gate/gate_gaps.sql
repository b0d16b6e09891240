-- Internal: one row a primary metric on which a gate has no evidence, although it may seem to.
-- `deltas` and `side_runs` name tables with the rows of ab_delta and of ab_sides.
--
-- gap: 'itself' if both sides measured the same code, and the user has not set them apart. 'unread' if B lacks it, and
--     more of B's output than of A's could not be read. 'unmatched' if A lacks it, although it is no new benchmark.
CREATE MACRO gate_gaps(deltas, side_runs) AS TABLE
    WITH compared_rows AS MATERIALIZED (
        SELECT * FROM query_table(deltas)
        WHERE is_primary
    ),

    sides AS MATERIALIZED (
        FROM query_table(side_runs)
    ),

    unread_lines AS (
        SELECT
            sides.side,
            count(diagnostics.message) AS line_count
        FROM sides
        LEFT JOIN diagnostics ON sides.run_id = diagnostics.run_id AND diagnostics.failed_benchmark IS NULL
        GROUP BY sides.side, sides.run_id
    ),

    skipped AS (
        SELECT max(line_count) FILTER (WHERE side = 'b') > min(line_count) FILTER (WHERE side = 'a') AS is_b_worse
        FROM unread_lines
    ),

    new_in_b AS MATERIALIZED (
        SELECT
            delta.*,
            own.landed_series_id,
            sides.commit_sha
        FROM compared_rows AS delta
        INNER JOIN sides ON delta.run_ids_b[1] = sides.run_id AND sides.side = 'b'
        INNER JOIN series_results AS own ON sides.run_id = own.run_id AND delta.series_id_b = own.series_id
        -- Measured in turns with B, A has shown that it does not have the benchmark.
        WHERE delta.verdict = 'only_b' AND NOT sides.are_set_apart AND 'ab_side' NOT IN sides.contrasted
    ),

    ordered AS MATERIALIZED (
        FROM run_order
    )

    SELECT
        delta.benchmark,
        delta.params,
        'itself' AS gap,
        b.commit_sha
    FROM compared_rows AS delta
    INNER JOIN sides AS a ON delta.run_ids_a[1] = a.run_id AND a.side = 'a'
    INNER JOIN sides AS b ON delta.run_ids_b[1] = b.run_id AND b.side = 'b'
    WHERE
        is_same_commit(a.commit_sha, b.commit_sha) AND a.edits = b.edits AND NOT a.are_set_apart
        AND delta.series_id_a = delta.series_id_b
    UNION ALL
    SELECT
        benchmark,
        params,
        'unread' AS gap,
        NULL AS commit_sha
    FROM compared_rows
    WHERE verdict = 'only_a' AND (FROM skipped)
    UNION ALL
    SELECT DISTINCT
        new_in_b.benchmark,
        new_in_b.params,
        'unmatched' AS gap,
        NULL AS commit_sha
    FROM new_in_b
    INNER JOIN series_results AS earlier ON new_in_b.landed_series_id = earlier.landed_series_id
    INNER JOIN runs ON earlier.run_id = runs.run_id
    INNER JOIN ordered AS earlier_order ON earlier.run_id = earlier_order.run_id
    INNER JOIN ordered AS own_order ON new_in_b.run_ids_b[1] = own_order.run_id
    WHERE
        earlier_order.is_baseline AND earlier_order.run_position < own_order.run_position
        AND NOT is_same_commit(runs.commit_sha, new_in_b.commit_sha);
