-- Whether a stack is no part of a benchmark: a build tool, an import, or a harness outside its timing loop.
CREATE MACRO is_harness_overhead(call_stack) AS (
    regexp_matches(call_stack, '^(?:cargo|rustc|rustup|gnuplot|go|sh)(?:;|$)|<frozen importlib')
    OR (is_harness_frame(call_stack) AND NOT is_timing_loop(call_stack))
);
