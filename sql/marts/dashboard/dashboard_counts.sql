-- Internal: one row that counts the runs.
CREATE VIEW dashboard_counts AS
SELECT
    count(*) AS runs,
    count(DISTINCT suite) AS suites,
    count(*) FILTER (WHERE status != 'ok') AS failed,
    (
        SELECT count(*) FROM dashboard_failures AS failure
        WHERE NOT failure.has_recovered
    ) AS still_failing
FROM runs;
