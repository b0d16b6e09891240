-- Internal: one row a commit and baseline branch, as it was seen last.
CREATE VIEW commit_states AS
SELECT *
FROM stored_commits
QUALIFY row_number() OVER (PARTITION BY commit_sha, baseline_branch ORDER BY seen_at DESC) = 1;
