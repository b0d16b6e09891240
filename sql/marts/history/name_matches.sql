-- Whether a name holds the pattern, or fits it whole with * and ? as wildcards. Case is ignored; NULL fits all.
CREATE MACRO name_matches(name, pattern) AS (
    pattern IS NULL
    OR contains(lower(name), lower(pattern))
    OR regexp_full_match(name, replace(replace(regexp_escape(pattern), '\*', '.*'), '\?', '.'), 'is')
);
