-- Whether a stored commit is the wanted one. Either may be an abbreviated hash; other names must be equal.
CREATE MACRO is_same_commit(stored, wanted) AS (
    stored = wanted
    OR (regexp_full_match(stored, '[0-9a-f]{7,}') AND starts_with(wanted, stored))
    OR (regexp_full_match(wanted, '[0-9a-f]{4,}') AND starts_with(stored, wanted))
);
