-- One row a commit that was measured, or lies between two that were. Order by history_time to follow ancestry.
--
-- commit_sha: The commit's full hash.
-- parents: The hashes of its parents, the first parent first.
-- subject: The first line of its message.
-- author: Its author's name.
-- commit_time: When it was committed, by the committer's clock.
-- history_time: commit_time, raised where needed to just after that of its parents.
-- is_on_baseline: Whether the baseline branch of some suite holds it. NULL if no clone could tell.
-- repository: The hash of the repository's first commit. NULL if only shallow clones have seen it.
CREATE VIEW commits AS
SELECT
    commit_sha,
    arg_max(parents, seen_at) AS parents,
    arg_max(subject, seen_at) AS subject,
    arg_max(author, seen_at) AS author,
    max(commit_time) AS commit_time,
    max(history_time) AS history_time,
    bool_or(is_on_baseline) AS is_on_baseline,
    arg_max(repository, seen_at) AS repository
FROM commit_states
GROUP BY commit_sha;
