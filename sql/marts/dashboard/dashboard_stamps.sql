-- Internal: one row a run, with hashes that change when anything stored about it does, or about a run of its place
-- or its suite. A rebuild keeps the pages whose stamps are the same.
CREATE VIEW dashboard_stamps AS
SELECT
    runs.run_id,
    runs.place,
    runs.suite,
    hex(sums.total) AS run_stamp,
    -- A backend's comparisons read its profile passes.
    hex(sum(sums.total) OVER (PARTITION BY runs.suite, replace(runs.backend, ':profile', ''), runs.host, runs.device))
        AS place_stamp,
    hex(sum(sums.total) OVER (PARTITION BY runs.suite)) AS suite_stamp
FROM dashboard_runs AS runs
INNER JOIN run_stamps AS sums ON runs.run_id = sums.run_id;
