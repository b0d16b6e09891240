-- Internal: whether one of a selector's terms asks for a commit.
CREATE MACRO names_a_commit(selector) AS list_has_any(
    [term.key FOR term IN selector_terms(selector)], ['ref', 'commit', 'commit_sha']
);
