-- The rows of found_steps, as a JSON list. warehouse/analysis/changes_view.py puts the search in its place.
CREATE MACRO searched_steps(series_ids, only_primary) AS cast(
    error('the search for steps runs in Python, so `changes` needs `benchhouse sql` or benchhouse.connect()') AS varchar
);
