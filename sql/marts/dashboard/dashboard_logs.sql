-- Internal: one row a log that was kept with a listed run, with its size and its last bytes.
CREATE MACRO dashboard_logs(run_ids, last_bytes) AS TABLE
    WITH logs AS (
        SELECT
            run_id,
            source,
            cast(sum(octet_length(bytes)) AS bigint) AS size,
            max_by(bytes[-last_bytes:], piece, 2) AS pieces
        FROM log_pieces
        WHERE is_among(run_id, run_ids)
        GROUP BY run_id, source
    )

    SELECT
        * EXCLUDE (pieces),
        (coalesce(pieces[2], cast('' AS blob)) || pieces[1])[-last_bytes:] AS ending
    FROM logs
    ORDER BY run_id, source;
