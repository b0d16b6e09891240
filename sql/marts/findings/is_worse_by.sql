-- Whether a cost is more than `pct` percent above another, whatever its sign.
CREATE MACRO is_worse_by(cost, other, pct) AS cost > other + abs(other) * pct / 100;
