-- Every threshold behind a verdict. docs/statistics.md has the method.
CREATE MACRO thresholds() AS {
    -- One test counts below this p-value, and a change is real below this q-value.
    'significance': 0.05,
    'false_discovery_rate': 0.05,
    -- With fewer repeats than the first, history joins in. With fewer than the second, both sides share a variance.
    'enough_repeats': 3,
    'repeats_for_welch': 5,
    -- One run in so many may be left out, if it is this many times the others' range from the median.
    'runs_an_outlier': 5,
    'outlier_ranges': 4,
    -- The fewest and the most runs of a series' history, and among how many of its job's runs they are looked for.
    'least_history': 5,
    'history_window': 40,
    'runs_searched': 250,
    -- How many runs apart a move in the history may be, and how many 95% margins long before it counts as a step.
    'longest_lag': 5,
    'step_reach': 1.6,
    -- How many runs before A may join it, how closely they must agree, and how far they may lower the p-value.
    'earlier_runs': 3,
    'level_deviations': 2.5,
    'level_gain': 5,
    -- On samples alone, a change is `same` below the first and `unsure` below the second.
    'usual_noise_pct': 3,
    'large_change_pct': 8,
    -- The widest interval, as a log ratio, that is still `same`.
    'widest_same': 0.3,
    -- The relative noise of a series that never varies.
    'noise_when_constant': 0.001,
    -- The share of their params that two series must have in common to be one.
    'shared_params': 2 / 3,
    -- The least ratio at which one implementation is faster than another.
    'least_speedup': 1.05,
    -- How many points a step may move and stay accepted, and how little of it is left once it is undone.
    'acceptance_reach': 3,
    'left_of_an_undone_step': 0.25
};
