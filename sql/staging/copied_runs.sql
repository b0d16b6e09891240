-- Internal: one row another input, with how many runs of this run's input have the very results, commit and label
-- of one of its runs. Inputs of the same content are left out, since they never count as repeats.
CREATE MACRO copied_runs(of_run) AS TABLE
    WITH own_input AS (
        SELECT
            input_id AS own_id,
            content_hash AS own_content
        FROM stored_runs
        WHERE run_id = of_run
    ),

    fingerprints AS (
        SELECT
            run_id,
            sum(hash(series_id, value)) AS fingerprint
        FROM stored_results
        GROUP BY run_id
    ),

    measured AS (
        SELECT
            stored_runs.run_id,
            stored_runs.input_id,
            stored_runs.content_hash,
            hash(fingerprints.fingerprint, stored_runs.commit_sha, stored_runs.label) AS measurement
        FROM stored_runs
        INNER JOIN fingerprints ON stored_runs.run_id = fingerprints.run_id
    )

    SELECT
        earlier.input_id,
        count(DISTINCT own.run_id) AS runs
    FROM own_input
    INNER JOIN measured AS own ON own_input.own_id = own.input_id
    INNER JOIN measured AS earlier ON own.measurement = earlier.measurement
    WHERE earlier.content_hash != own_input.own_content
    GROUP BY earlier.input_id
    ORDER BY earlier.input_id;
