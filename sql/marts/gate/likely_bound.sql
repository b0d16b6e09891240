-- The one-sided 90% bound of a change, from the end of its 95% interval on that side.
CREATE MACRO likely_bound(change, interval_end) AS change + (interval_end - change) * 1.2816 / 1.96;
