-- Names all that a result was measured under: its run, its own tags and its estimator.
CREATE MACRO circumstances_id(run, case_tags, case_estimator) AS hash(
    concat_ws(chr(31), run, case_estimator, if(cardinality(case_tags) > 0, cast(case_tags AS varchar), ''))
);
