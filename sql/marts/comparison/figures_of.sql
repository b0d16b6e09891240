-- What the tests of a comparison read of a row of ab_noise.
CREATE MACRO figures_of(series) AS {
    'id': series.id,
    'suite': hash(series.suite),
    'metric': series.metric,
    'is_primary': series.is_primary,
    'higher_is_better': series.higher_is_better,
    'is_shared': series.is_shared,
    'has_failed': series.has_failed,
    'run_ids': hash(series.run_ids),
    'runs': series.runs,
    'repeats': series.repeats,
    'value': series.value,
    'repeat_variance': series.repeat_variance,
    'sample_error': series.sample_error,
    'history_runs': series.history_runs,
    'history_df': series.history_df,
    'history_variance': series.history_variance,
    'is_history_relative': series.is_history_relative,
    'earlier_values': series.earlier_values,
    'turns': series.turns
};
