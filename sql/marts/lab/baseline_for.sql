-- Internal: one row a job of an invocation that was measured before, with what to compare it with. That is the
-- newest baseline commit before its own; failing that, or with uncommitted changes, its own commit's last invocation.
-- `strangers` lists the commits that git knows to be no ancestors of its own.
CREATE MACRO baseline_for(invocation, strangers) AS TABLE
    WITH own AS (
        SELECT * FROM runs
        WHERE invocation_id = invocation AND status = 'ok'
    ),

    earlier AS (
        SELECT
            runs.*,
            (runs.commit_sha IS NOT DISTINCT FROM own.commit_sha) AS is_own_commit,
            own.dirty AS is_edited
        FROM runs
        INNER JOIN own
            ON runs.suite = own.suite AND runs.backend = own.backend AND runs.matrix = own.matrix
                AND runs.host = own.host AND runs.device = own.device
        INNER JOIN run_order ON runs.run_id = run_order.run_id
        WHERE run_order.is_baseline
            AND runs.invocation_id != invocation
            AND NOT coalesce(list_contains(strangers, runs.commit_sha), FALSE)
            -- A feature branch may have merged baseline commits that are deeper than its own.
            AND (
                own.branch != own.baseline_branch
                OR coalesce(runs.commit_depth <= own.commit_depth, runs.commit_time <= own.commit_time, TRUE)
            )
    )

    SELECT
        backend,
        matrix,
        host,
        commit_sha,
        is_own_commit AND NOT is_edited AND commit_sha IS NOT NULL AS is_same_code,
        if(is_own_commit OR commit_sha IS NULL, 'invocation_id=' || invocation_id, 'commit_sha=' || commit_sha)
            AS baseline
    FROM earlier
    QUALIFY row_number() OVER (
            PARTITION BY backend, matrix, host
            ORDER BY is_own_commit = is_edited DESC, commit_depth DESC, commit_time DESC, landed_at DESC
        ) = 1
    ORDER BY backend, matrix, host;
