-- Internal: the rows of function_profile, for the ops in the table named `chosen`.
CREATE MACRO function_totals(chosen) AS TABLE
    WITH each_frame AS (
        SELECT
            *,
            unnest(list_distinct(string_split(stack, ';'))) AS frame
        FROM (
            SELECT
                run_id,
                op,
                stack,
                calls,
                usec,
                sample_weight(usec, cycles, calls) AS weight,
                100 * weight / sum(weight) OVER (PARTITION BY run_id) AS share_pct
            FROM query_table(chosen)
            WHERE category = 'function'
        ) AS stacks
    )

    SELECT
        run_id,
        frame AS function,
        cast(sum(if(op = frame, calls, 0)) AS bigint) AS samples,
        sum(if(op = frame, share_pct, 0)) AS self_pct,
        sum(share_pct) AS total_pct,
        sum(usec * cast(op = frame AS integer)) AS self_usec,
        sum(usec) AS total_usec
    FROM each_frame
    GROUP BY run_id, frame
    ORDER BY run_id ASC, self_pct DESC, total_pct DESC, frame ASC;
