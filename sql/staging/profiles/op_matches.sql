-- Whether a regular expression is found in the line of `stored`, a row of stored_ops. A word with a capital or an
-- underscore, such as MUL_MAT or attn_q, can only lie within a text field, and those are searched ten times sooner.
CREATE MACRO op_matches(stored, pattern) AS CASE
    WHEN regexp_full_match(pattern || '|', '([\w-]*[A-Z_][\w-]*\|)+')
        THEN
            regexp_matches(stored.op, pattern) OR regexp_matches(stored.names, pattern)
            OR regexp_matches(stored.dims, pattern) OR regexp_matches(stored.dtypes, pattern)
            OR regexp_matches(stored.kernel, pattern) OR regexp_matches(stored.buffers, pattern)
            OR (
                stored.layout IS NOT NULL
                AND (regexp_matches(stored.strides, pattern) OR regexp_matches(stored.details, pattern))
            )
    ELSE line_matches(op_line(stored), pattern)
END;
