-- Internal: one row a series and run whose commit the baseline branch does not hold, if the series has other runs.
-- `measured` names a table with rows of `history`.
CREATE MACRO unmerged_history(measured) AS TABLE
    SELECT
        history.series_id,
        history.run_id
    FROM query_table(measured) AS history
    INNER JOIN run_commits ON history.run_id = run_commits.run_id
    QUALIFY
        run_commits.is_held IS FALSE
        AND bool_or(run_commits.is_held IS NOT FALSE) OVER (PARTITION BY history.series_id);
