-- The same for two runs of a commit only if they had the same uncommitted changes. A dirty run that has not recorded
-- its changes shares them only with its own invocation.
CREATE MACRO edits_key(is_dirty, edits_hash, invocation) AS if(is_dirty, coalesce(edits_hash, invocation), '');
