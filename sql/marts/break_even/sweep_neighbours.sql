-- Internal: one row a run and a run that may hold the CPU times to judge it by. These are itself and the rest of its
-- invocation at its commit. An accelerator's run with no CPU run among them, unless it is a kernel sweep, which is
-- meant to be whole, gets every CPU run of its suite and host.
CREATE VIEW sweep_neighbours AS
WITH usable AS (
    SELECT
        run_id,
        invocation_id,
        commit_sha,
        started_at,
        formats,
        backend,
        matrix,
        [suite, host] AS place,
        run_accelerator(device, backend) = 'cpu' AS is_cpu,
        bool_or(is_cpu) OVER (PARTITION BY suite, host, invocation_id, commit_sha) AS has_cpu_beside
    FROM runs
    WHERE status = 'ok' AND result_count > 0
),

neighbours AS (
    SELECT
        ours,
        theirs
    FROM usable AS ours
    INNER JOIN usable AS theirs
        ON
            ours.place = theirs.place AND ours.invocation_id = theirs.invocation_id
            AND ours.commit_sha IS NOT DISTINCT FROM theirs.commit_sha
    UNION ALL
    SELECT
        ours,
        theirs
    FROM usable AS ours
    INNER JOIN usable AS theirs ON ours.place = theirs.place
    WHERE theirs.is_cpu AND NOT ours.has_cpu_beside AND NOT list_contains(ours.formats, 'kernel-sweep')
)

SELECT
    ours.run_id,
    theirs.run_id AS cpu_run_id,
    if(ours.run_id = theirs.run_id, theirs.run_id, theirs.invocation_id) AS origin,
    theirs.backend,
    theirs.matrix,
    [
        if(ours.run_id = theirs.run_id, 0, 1),
        if(ours.commit_sha IS NOT DISTINCT FROM theirs.commit_sha, 0, 1),
        abs(epoch(ours.started_at) - epoch(theirs.started_at))
    ] AS distance
FROM neighbours;
