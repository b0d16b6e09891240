-- Every threshold behind a verdict. docs/statistics.md has the method.
CREATE MACRO thresholds() AS {
    -- One test counts below this p-value, and a change is real below this q-value.
    'significance': 0.05,
    'false_discovery_rate': 0.05,
    -- A doubling or a halving is real below this p-value, whatever its q-value.
    'significance_alone': 0.005,
    -- Runs made in turns get their own test from so many pairs on, where a change must also reach this p-value.
    'least_pairs': 5,
    'significance_in_turns': 0.005,
    -- By how much looking after every pair multiplies the p-values of the two tests.
    'rank_looks': 3,
    'mean_looks': 100,
    -- How many standard deviations apart the means must be to overrule the ranks.
    'telling_mean_shift': 0.35,
    -- With fewer repeats than the first, history joins in. With fewer than the second, both sides share a variance.
    'enough_repeats': 3,
    'repeats_for_welch': 5,
    -- One run in so many is trimmed from each end.
    'runs_an_outlier': 5,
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
    -- How far two runs are taken to differ where nothing shows it, and the least change that counts then. Log ratios.
    'assumed_noise': 0.12,
    'large_change': 0.4,
    -- Two such runs with samples are the `same` within this many percent.
    'usual_noise_pct': 3,
    -- The degrees of freedom that give a single run its heavy tails.
    'single_run_df': 6,
    -- A whole run has shifted if it has so many benchmarks, nine in ten went this share of the median's way, and the
    -- median is beyond their noise or this log ratio.
    'least_peers': 5,
    'laggard_share': 0.25,
    'least_shift': 0.03,
    -- Without a gate, runs in turns go on until a change of this many percent is excluded.
    'negligible_pct': 5,
    -- How many pairs it takes to stop measuring a change, since five may all fall into different modes by chance.
    'pairs_to_settle': 6,
    -- After so many pairs, a benchmark does not hold up a gate if it cannot be this much further over its limit.
    'pairs_to_tolerate': 30,
    'tolerated_pct': 20,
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
    'left_of_an_undone_step': 0.25,
    -- Among how many of a series' newest points suspects are looked for, and how many points give its usual value.
    'suspect_points': 50,
    'usual_points': 7,
    -- The smallest slowdown, in percent, that is suspected in a series so quiet that it shows.
    'least_suspect_pct': 2,
    -- How many times the runs' spread a shift must be to count as plain, and the same where a tag explains it.
    'plain_shift': 8,
    'explained_shift': 3,
    -- For how many further nights a suspicion must last if runs in turns cannot settle it, and after how many it ends.
    'further_nights': 2,
    'most_nights': 7,
    -- The confidence at which a step bears such a suspicion out.
    'sure_step': 0.99
};
