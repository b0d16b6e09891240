-- Whether a metric in this unit goes up or down with the time that code takes. A profile explains no other.
CREATE MACRO measures_time(metric_unit) AS regexp_matches(
    metric_unit, '(?i)^(s|fps|[kmgt]?flops)$|/s$|instructions|cycles'
);
