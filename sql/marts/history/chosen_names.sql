-- The names that any of the patterns picks, as in name_matches. A pattern that is a whole name picks only that one.
CREATE MACRO chosen_names(names, patterns) AS list_distinct(
    flatten(
        list_transform(
            patterns,
            LAMBDA pattern: if(
                list_contains(names, pattern), [pattern], list_filter(names, LAMBDA name: name_matches(name, pattern))
            )
        )
    )
);
