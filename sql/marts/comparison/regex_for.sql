-- A regex that matches any of `texts` literally. In this order, 16 is tried before 1.
CREATE MACRO regex_for(texts) AS concat(
    '(', array_to_string([regexp_escape(choice) FOR choice IN list_reverse_sort(texts)], '|'), ')'
);
