-- Internal: one row a run, device and group of like ops, with the sums that were made when it landed.
CREATE VIEW op_totals AS
SELECT * FROM stored_op_totals;
