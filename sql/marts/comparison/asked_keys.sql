-- The keys that one selector sets and the other does not set alike.
-- An implementation is a set of backends, so asking about the one asks about the other.
CREATE MACRO asked_keys(one, other) AS flatten(
    list_transform(
        list_filter(selector_terms(one), LAMBDA term: NOT list_contains(selector_terms(other), term)),
        LAMBDA term: [term.key, 'reported_' || term.key, if(term.key = 'implementation', 'backend', term.key)]
    )
);
