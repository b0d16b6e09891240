-- Internal: one row an op, batch or overhead of a profile, with the columns that `ops` leaves out.
CREATE VIEW op_records AS
SELECT * FROM stored_ops;
