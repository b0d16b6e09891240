-- A regex for what a name may become when params go from `old_values` to `new_values`, two lists in the same order.
-- `pieces` is the name, cut into old values and single characters. An old value may also stay, since a name can hold
-- the same text by chance. With `whole_words`, it counts only where no letter or digit but the x of 8x8 touches it.
CREATE MACRO swapped_name_pattern(pieces, old_values, new_values, whole_words) AS array_to_string(
    list_transform(
        range(1, len(pieces) + 1),
        LAMBDA place: CASE
            WHEN pieces[place] NOT IN old_values THEN regexp_escape(pieces[place])
            WHEN
                whole_words AND NOT (
                    regexp_matches(array_to_string(pieces[:place - 1], ''), '(^|[^\pL\pN]|\pNx)$')
                    AND regexp_matches(array_to_string(pieces[place + 1:], ''), '^($|[^\pL\pN]|x\pN)')
                )
                THEN regexp_escape(pieces[place])
            ELSE regex_for(
                    [pieces[place]]
                    || [swap[2] FOR swap IN list_zip(old_values, new_values) IF swap[1] = pieces[place]]
                )
        END
    ),
    ''
);
