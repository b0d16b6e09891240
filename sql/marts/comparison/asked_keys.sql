-- The keys that two selectors set differently, which is what their comparison is about.
-- An implementation is a set of backends, so asking about the one asks about the other.
CREATE MACRO asked_keys(a, b) AS flatten(
    list_transform(
        list_filter(
            selector_terms(a) || selector_terms(b),
            LAMBDA term: NOT list_contains(list_intersect(selector_terms(a), selector_terms(b)), term)
        ),
        LAMBDA term: [term.key, 'reported_' || term.key, if(term.key = 'implementation', 'backend', term.key)]
    )
);
