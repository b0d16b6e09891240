-- Internal: at most one row, the earlier measurement that an invocation is compared with. That is the newest
-- baseline commit before its own; failing that, or with uncommitted changes, its own commit's last invocation.
CREATE MACRO baseline_for(invocation) AS TABLE
    WITH own AS (
        SELECT * FROM runs
        WHERE invocation_id = invocation
    ),

    earlier AS (
        SELECT
            runs.*,
            (runs.commit_sha IS NOT DISTINCT FROM own.commit_sha) AS is_own_commit,
            own.dirty AS is_edited
        FROM runs
        INNER JOIN own
            ON runs.suite = own.suite AND runs.backend = own.backend AND runs.host = own.host
        INNER JOIN run_order ON runs.run_id = run_order.run_id
        WHERE
            run_order.is_baseline
            AND runs.invocation_id != invocation
            -- A feature branch is compared with the baseline's newest commit, which may be deeper than its own.
            AND (
                own.branch != own.baseline_branch
                OR coalesce(runs.commit_depth <= own.commit_depth, runs.commit_time <= own.commit_time, TRUE)
            )
    )

    SELECT
        if(is_own_commit, NULL, commit_sha) AS commit_sha,
        invocation_id
    FROM earlier
    ORDER BY is_own_commit = is_edited DESC, commit_depth DESC, commit_time DESC, landed_at DESC
    LIMIT 1;
