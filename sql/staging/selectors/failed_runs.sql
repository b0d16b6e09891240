-- Internal: one row a run that a selector matches but that did not end ok, unless a newer commit has ok runs.
CREATE MACRO failed_runs(selector) AS TABLE
    SELECT runs.*
    FROM runs
    SEMI JOIN selector_matches(selector) AS matches ON runs.run_id = matches.run_id
    QUALIFY
        status != 'ok'
        AND coalesce(commit_time, started_at)
        >= coalesce(max(coalesce(commit_time, started_at)) FILTER (WHERE status = 'ok') OVER (), '-infinity');
