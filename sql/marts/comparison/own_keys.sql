-- The keys by which one selector, and not the other, picks something else than a commit. All that name runs are 'run'.
CREATE MACRO own_keys(one, other) AS list_transform(
    list_filter(
        selector_terms(one),
        LAMBDA term: NOT list_contains(selector_terms(other), term)
        AND term.key NOT IN ('ref', 'commit', 'commit_sha', 'branch', 'dirty', 'ab_side', 'ab_step')
    ),
    LAMBDA term: CASE
        WHEN term.key = '' AND regexp_full_match(term.value, 'latest(~[0-9]+)?') THEN 'latest'
        WHEN term.key IN ('', 'run_id', 'label', 'input_id', 'invocation_id', 'flow_run_id', 'content_hash', 'source')
            THEN 'run'
        ELSE term.key
    END
);
