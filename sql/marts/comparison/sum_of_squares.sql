-- What a row of ab_noise knows of the variance of one run, as variance times degrees of freedom.
CREATE MACRO sum_of_squares(series, from_samples, with_history) AS if(
    from_samples,
    series.sample_df * pow(series.sample_error, 2),
    (series.repeats - 1) * series.repeat_variance
    + if(with_history, series.history_df * series.history_variance, 0)
    * if(series.is_history_relative AND series.value != 0, pow(series.value, 2), 1)
);
