-- The shift at which savage_z falls through z, found by halving. It is infinite where so few pairs cannot reach z.
-- The linter cannot parse a lambda with two parameters.
-- noqa: disable=PRS,LT01,LT02
CREATE MACRO savage_shift(a, b, z) AS CASE
    WHEN savage_z(a, b, list_min(b) - list_max(a) - 1) < z THEN cast('-infinity' AS double)
    WHEN savage_z(a, b, list_max(b) - list_min(a) + 1) > z THEN cast('infinity' AS double)
    ELSE list_avg(
        list_reduce(
            list_resize([[list_min(b) - list_max(a), list_max(b) - list_min(a)]], 17),
            LAMBDA span, halving: if(
                savage_z(a, b, list_avg(span)) > z, [list_avg(span), span[2]], [span[1], list_avg(span)]
            )
        )
    )
END;
