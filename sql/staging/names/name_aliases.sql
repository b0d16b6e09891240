-- Internal: one row a suite that has aliases, with a map from each one's name_key to its canonical name. They come
-- from the suite's newest flow run, and from the variable `aliases`: the current project's, which overrule those.
CREATE VIEW name_aliases AS
WITH suites AS (
    SELECT
        suite,
        arg_max(aliases, (started_at, landed_at)) FILTER (WHERE trigger <> 'ingest') AS stored
    FROM runs
    GROUP BY suite
),

written AS (
    SELECT
        suite,
        1 AS precedence,
        unnest(map_entries(stored)) AS alias
    FROM suites
    UNION ALL
    SELECT
        suite,
        2 AS precedence,
        unnest(map_entries(cast(getvariable('aliases') AS MAP (varchar, varchar)))) AS alias
    FROM suites
),

normalised AS (
    SELECT
        suite,
        name_key(name_words(name_parts(alias.key))) AS alias_key,
        arg_max(name_words(name_parts(alias.value)), (precedence, alias.value)) AS canonical
    FROM written
    GROUP BY suite, alias_key
)

SELECT
    suite,
    map_from_entries(list((alias_key, canonical))) AS canonical
FROM normalised
GROUP BY suite;
