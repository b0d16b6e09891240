-- One row a suspected slowdown and series, in its newest state. `benchhouse investigate` writes them.
--
-- finding_id: Shared by the series that broke at one commit, or with one change of the machine.
-- status: `confirmed`, `environment` and `undecided` are open. `dismissed`, `fixed` and `accepted` are closed.
-- value_before, value_after: The typical values of the old and the new code. For `environment`, those of the old code
--     then and now.
-- delta_pct: 100 × (after − before) / before. NULL for a change from zero.
-- ci_low, ci_high: The 95% interval of delta_pct, where it comes from runs in turns.
-- good_sha, bad_sha: The commits between which it changed.
-- commit_sha: The first bad commit. NULL unless runs in turns with its parent confirm it.
-- subject, author: The subject and the author of that commit.
-- untested_shas: Where no one commit is confirmed, those that may be guilty.
-- fixed_sha: The commit that reverted it, or else the one at which it was found undone.
-- cause: The op, layer or function that explains the change, or NULL. For `environment`, the tags that changed.
-- reason: Why it has this status, in words.
-- found_at: When it was first suspected.
-- decided_at: When its state last changed.
-- flow_run_id: The Prefect flow run that last worked on it.
-- run_id: The run that raised the suspicion.
CREATE VIEW findings AS
SELECT
    state.finding_id,
    state.suite,
    state.backend,
    state.host,
    state.device,
    state.benchmark,
    state.params,
    state.occurrence,
    state.metric,
    state.unit,
    state.is_primary,
    CASE
        WHEN state.status IN ('dismissed', 'fixed') THEN state.status
        WHEN state.is_accepted THEN 'accepted'
        WHEN starts_with(state.status, 'awaiting') THEN 'undecided'
        ELSE state.status
    END AS status,
    state.value_before,
    state.value_after,
    state.delta_pct,
    state.ci_low,
    state.ci_high,
    state.good_sha,
    state.bad_sha,
    state.commit_sha,
    commits.subject,
    commits.author,
    state.untested_shas,
    state.fixed_sha,
    state.cause,
    state.reason,
    state.found_at,
    state.decided_at,
    state.flow_run_id,
    state.series_id,
    state.run_id
FROM finding_states AS state
LEFT JOIN commits ON state.commit_sha = commits.commit_sha
WHERE state.status != 'explained';
