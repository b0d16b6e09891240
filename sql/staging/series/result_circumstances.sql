-- Internal: one row a result of a format that says in its tags which GPU it ran on, or that its command failed.
CREATE VIEW result_circumstances AS
SELECT
    run_id,
    series_id,
    benchmark,
    coalesce(tags['gpu'], tags['device_description']) AS gpu,
    map_contains(tags, 'failed_runs') AS has_failed
FROM stored_results
WHERE format IN ('llama-bench', 'test-backend-ops', 'hyperfine', 'nvbench', 'trtexec', 'vllm');
