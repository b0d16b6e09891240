-- Whether a regular expression is found in an op's line. `profile` replaces this for patterns that RE2 cannot run.
CREATE MACRO line_matches(op_text, pattern) AS regexp_matches(op_text, pattern);
