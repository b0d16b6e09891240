-- Internal: one row a run that a selector matches but that did not end ok, at the side's commit or a newer one.
CREATE MACRO failed_runs(selector) AS TABLE
    SELECT * EXCLUDE (case_terms, is_at_newest, is_newer)
    FROM selector_commits(selector)
    WHERE status != 'ok' AND (is_at_newest OR is_newer);
