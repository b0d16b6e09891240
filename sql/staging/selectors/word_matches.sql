-- Internal: one row a run that a bare word can mean, and in which way: a run id or its prefix, a label, or latest~N.
CREATE MACRO word_matches(word) AS TABLE
    WITH invocation_times AS (
        SELECT
            invocation_id,
            suite,
            max(landed_at) AS landed_at
        FROM runs
        WHERE regexp_full_match(word, 'latest(~[0-9]{1,9})?')
        GROUP BY invocation_id, suite
    ),

    wanted_invocation AS (
        SELECT invocation_id
        FROM invocation_times
        QUALIFY
            suite = first_value(suite) OVER (ORDER BY landed_at DESC)
            AND row_number() OVER (PARTITION BY suite ORDER BY landed_at DESC) - 1
            = coalesce(try_cast(split_part(word, '~', 2) AS integer), 0)
    )

    SELECT
        run_id,
        'run ' || run_id AS meaning
    FROM runs
    WHERE length(word) >= 4 AND starts_with(run_id, word)
    UNION ALL
    SELECT
        run_id,
        'a label' AS meaning
    FROM runs
    WHERE label = word
    UNION ALL
    SELECT
        run_id,
        'a recent invocation' AS meaning
    FROM runs
    WHERE invocation_id IN (SELECT invocation_id FROM wanted_invocation);
