-- Whether a frame belongs to a benchmark harness: Criterion, divan, libtest, Google Benchmark, Go's or pytest.
CREATE MACRO is_harness_frame(frame) AS regexp_matches(
    frame,
    '(?:^|;)<?(?:(?:criterion|divan|test|benchmark)::|testing\.)|\((?:_?pytest|pluggy|pytest_benchmark)/'
);
