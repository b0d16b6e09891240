-- Internal: one row a place and measurement, which is the ok runs of one invocation at one commit, with a selector
-- for them. Where a name cannot be written in a selector, and for ingested runs with no commit, each run is its own.
CREATE VIEW dashboard_sides AS
WITH named AS (
    SELECT
        runs.*,
        settings.device_model,
        settings.repository,
        tags['ab_side'] AS side,
        list_filter(
            [
                'invocation_id=' || invocation_id, 'commit=' || commit_sha, 'ab_side=' || side,
                'suite=' || suite, 'backend=' || backend, 'host=' || host, 'device=' || runs.device
            ],
            LAMBDA term: term IS NOT NULL
        ) AS terms,
        array_to_string(terms, ',') AS shared_selector,
        len(selector_terms(shared_selector)) != len(terms)
        OR (commit_sha IS NULL AND runs.trigger = 'ingest') AS is_alone
    FROM dashboard_runs AS runs
    INNER JOIN run_settings AS settings ON runs.run_id = settings.run_id
    WHERE status = 'ok' AND NOT is_abandoned AND result_count + op_count > 0 AND NOT map_contains(tags, 'profile_pass')
)

SELECT
    place,
    suite,
    backend,
    host,
    device,
    invocation_id,
    commit_sha,
    side,
    if(count(*) = 1, min(run_id), min(shared_selector)) AS selector,
    list_sort(list(run_id)) AS run_ids,
    min(label) AS label,
    min(device_model) AS device_model,
    min(repository) AS repository,
    bool_or(dirty) AS dirty,
    bool_and(is_baseline) AS is_baseline,
    max(position) AS position,
    max(started_at) AS started_at,
    max(landed_at) AS landed_at
FROM named
GROUP BY place, suite, backend, host, device, invocation_id, commit_sha, side, if(is_alone, run_id, NULL);
