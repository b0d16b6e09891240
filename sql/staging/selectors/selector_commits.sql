-- Internal: one row a run that a selector matches, with the columns of `runs`, and how its commit stands to the
-- newest commit that has an ok run. Runs with no commit count as one commit, and abandoned commits as the oldest.
CREATE MACRO selector_commits(selector) AS TABLE
    WITH aged AS (
        SELECT
            runs.* EXCLUDE (full_sha, history_time, repository, is_held, is_abandoned),
            matches.case_terms,
            (
                NOT runs.is_abandoned,
                -- Of the commits that the graph lacks, depth orders those that have it, and time the others.
                CASE
                    WHEN runs.history_time IS NOT NULL THEN runs.history_time
                    WHEN runs.commit_depth IS NULL
                        THEN coalesce(
                                runs.commit_time,
                                min(runs.started_at) OVER (PARTITION BY coalesce(runs.commit_sha, runs.run_id))
                            )
                    ELSE max(if(runs.history_time IS NULL, runs.commit_time, NULL))
                        FILTER (WHERE runs.commit_depth IS NOT NULL) OVER ()
                END,
                if(runs.history_time IS NULL, coalesce(runs.commit_depth, 0), 0),
                coalesce(runs.commit_time, runs.started_at),
                runs.landed_at,
                runs.input_part
            ) AS recency
        FROM run_commits AS runs
        INNER JOIN selector_matches(selector) AS matches ON runs.run_id = matches.run_id
    ),

    compared AS (
        SELECT
            *,
            max((recency, commit_sha)) FILTER (WHERE status = 'ok') OVER () AS newest
        FROM aged
    )

    SELECT
        * EXCLUDE (recency, newest),
        coalesce(is_same_commit(commit_sha, newest[2]), commit_sha IS NOT DISTINCT FROM newest[2]) AS is_at_newest,
        coalesce(recency > newest[1], TRUE) AS is_newer
    FROM compared;
