-- "key: one → other" for each field or tag that is constant on one side and has other values on the other.
-- The sides are lists of {key, value}. Keys that differ between any two runs, such as dates, are left out.
CREATE MACRO unasked_differences(one, other, asked) AS list_transform(
    list_filter(
        list_transform(
            list_sort(
                list_distinct(
                    list_transform(
                        list_filter(
                            one || other,
                            LAMBDA entry: NOT (list_contains(one, entry) AND list_contains(other, entry))
                        ),
                        LAMBDA entry: entry.key
                    )
                )
            ),
            LAMBDA name: {
                'name': name,
                'before': list_sort([entry.value FOR entry IN one IF entry.key = name AND entry.value IS NOT NULL]),
                'after': list_sort([entry.value FOR entry IN other IF entry.key = name AND entry.value IS NOT NULL])
            }
        ),
        LAMBDA field: least(len(field.before), len(field.after)) = 1
        AND NOT list_contains(asked, field.name)
        AND NOT regexp_matches(
            field.name,
            '(^|_)(date|time|timestamp|at|before|after|load|mhz|repeat|side|commit|iterations)(_|$)'
            || '|^(hostname|other_cpu_cores|build_number|executable|ab_step|suspicion)$'
        )
    ),
    LAMBDA field: concat(
        field.name, ': ', array_to_string(field.before, ', '), ' → ', array_to_string(field.after, ', ')
    )
);
