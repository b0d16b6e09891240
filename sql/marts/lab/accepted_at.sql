-- Internal: one row a series whose step at the commit stands accepted.
CREATE MACRO accepted_at(sha) AS TABLE
    SELECT acceptances.series_id
    FROM acceptances
    INNER JOIN runs ON acceptances.run_id = runs.run_id
    WHERE runs.commit_sha = sha
    GROUP BY acceptances.series_id
    HAVING arg_max(acceptances.is_accepted, acceptances.decided_at);
