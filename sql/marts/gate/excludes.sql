-- Whether a slowdown of pct is excluded: it lies beyond the likely bound, and twice as much lies beyond the interval.
CREATE MACRO excludes(worse_pct, worst_pct, pct) AS coalesce(
    if(isinf(worse_pct), worse_pct < 0, likely_bound(worse_pct, worst_pct) < pct AND worst_pct < 2 * pct), FALSE
);
