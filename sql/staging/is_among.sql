-- Whether a run is in a list of run ids. No list stands for all runs.
CREATE MACRO is_among(id, ids) AS ids IS NULL OR list_contains(cast(ids AS varchar[]), id);
