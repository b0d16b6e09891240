-- Whether a commit's name can be abbreviated. A build number or a date cannot: 1000 is not short for 10001.
CREATE MACRO is_hash(name) AS (
    regexp_full_match(name, '[0-9a-f]{7,}') AND NOT regexp_full_match(name, '[0-9]{1,15}')
);
