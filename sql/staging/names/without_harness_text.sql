-- A benchmark's name without what its harness added: Go's Benchmark and processor count, a pytest file and test_,
-- Google Benchmark's BM_ and options.
CREATE MACRO without_harness_text(name) AS regexp_replace(
    regexp_replace(name, '^Benchmark(?:_|([A-Z]))(.*?)(?:-\d+)?$', '\1\2'),
    '^(\S*\.py::)?(?i:bm|bench|benchmark|test)_'
    || '|/((real|process|manual)_time|(min_time|min_warmup_time|iterations|repeats):[\d.]+)',
    '',
    'g'
);
