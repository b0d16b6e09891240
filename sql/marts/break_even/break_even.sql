-- One row a run, kernel, accelerator and params: from what size the accelerator beats the fastest CPU setting.
--
-- smallest_win_elements: The smallest size at which the accelerator wins.
-- largest_cpu_win_elements: The largest size at which the CPU wins.
-- wins_from_elements: The size from which it wins at every size that has a CPU time.
-- crossover_elements: Where the speedup last rises through 1 before that, interpolated on log scales; NULL if it
--     does not within the sweep.
-- monotonic: False if a loss or a tie follows a win.
-- max_speedup: The largest speedup, whether or not it is a clear win.
-- max_speedup_mt: The largest speedup over the fastest setting other than one thread.
-- cases: How many points the accelerator has.
-- cases_too_few_samples, cases_no_baseline: How many of them have these verdicts.
CREATE VIEW break_even AS
SELECT * FROM break_even_of(NULL);
