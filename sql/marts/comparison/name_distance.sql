-- How far apart the names of x and y are if they differ only in their contrasted_values, else NULL.
-- hyperfine puts a value anywhere in its command. pytest puts it in the id, the part in brackets, or a label in its
-- place: so as a last resort, two ids may differ in one dash-separated part for each param.
CREATE MACRO name_distance(x, y) AS CASE
    WHEN
        regexp_full_match(
            y.name, swapped_name_pattern(x.pieces, x.contrasted_values, y.contrasted_values, x.format != 'hyperfine')
        )
        THEN levenshtein(x.name, y.name)
    WHEN
        x.format = 'pytest-benchmark'
        AND len(
            list_filter(
                list_zip(string_split(x.name, '-'), string_split(y.name, '-')),
                LAMBDA parts: parts[1] IS DISTINCT FROM parts[2]
            )
        ) <= len(x.contrasted_values)
        THEN cast('infinity' AS double)
END;
