-- Whether a frame is the loop in which a harness calls the benchmark.
CREATE MACRO is_timing_loop(frame) AS regexp_matches(
    frame,
    'criterion::bencher::|divan::[^;]*(?:bench_loop|sample_recorder)|test::bench::|BenchmarkInstance::Run'
    || '|testing\.\(\*B\)\.(?:runN|RunParallel)|runner \(pytest_benchmark/'
);
