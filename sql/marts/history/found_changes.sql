-- The rows of the view `changes`, as a JSON list. warehouse/analysis/changes_view.py puts the search in its place.
CREATE MACRO found_changes() AS cast(
    error('the search for steps runs in Python, so `changes` needs `benchhouse sql` or benchhouse.connect()') AS varchar
);
