-- Every threshold behind a verdict. docs/statistics.md says what each is for.
CREATE MACRO thresholds() AS {
    'false_discovery_rate': 0.05,
    'enough_repeats': 3,
    'outlier_ranges': 4,
    'least_history': 5,
    'history_window': 40,
    'runs_searched': 250,
    'longest_lag': 5,
    'earlier_runs': 3,
    'level_deviations': 2.5,
    'level_gain': 5,
    'usual_noise_pct': 3,
    'large_change_pct': 8,
    'widest_same': 0.3,
    'noise_when_constant': 0.001,
    'acceptance_reach': 3
};
