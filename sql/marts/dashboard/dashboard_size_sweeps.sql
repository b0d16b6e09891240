-- Internal: one row a suite, with the runs that the dashboard looks for size sweeps in: the last of each backend, host,
-- device and matrix, and the last three where a run is a kernel sweep. `with_rivals` adds the runs that judge them.
CREATE VIEW dashboard_size_sweeps AS
WITH newest AS (
    SELECT
        suite,
        run_id,
        started_at
    FROM runs
    WHERE status = 'ok' AND result_count > 0
    QUALIFY row_number() OVER (
            PARTITION BY suite, backend, host, device, matrix ORDER BY started_at DESC, run_id ASC
        ) <= if(list_contains(formats, 'kernel-sweep'), 3, 1)
)

SELECT
    newest.suite,
    list_sort(list(DISTINCT newest.run_id)) AS run_ids,
    list_sort(list(DISTINCT neighbours.cpu_run_id)) AS with_rivals
FROM newest
INNER JOIN sweep_neighbours AS neighbours ON newest.run_id = neighbours.run_id
GROUP BY newest.suite
ORDER BY max(newest.started_at) DESC, newest.suite ASC;
