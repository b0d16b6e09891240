-- What a row of ab_noise knows of the variance of one run, as variance times degrees of freedom.
CREATE MACRO sum_of_squares(series, with_history) AS (
    (series.repeats - 1) * series.repeat_variance
    + if(with_history, series.history_df * series.history_variance, 0)
    * if(series.is_history_relative AND series.value != 0, pow(series.value, 2), 1)
);
