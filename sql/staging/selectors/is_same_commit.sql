-- Whether a stored commit is the wanted one. Either may be an abbreviated hash; other names must be equal.
CREATE MACRO is_same_commit(stored, wanted) AS (
    stored = wanted
    OR (length(stored) >= 7 AND starts_with(wanted, stored) AND is_hash(wanted))
    OR (length(wanted) >= 4 AND starts_with(stored, wanted) AND is_hash(stored))
);
