-- A size as a count: 256 is 256 and 4x256 is 1024. NULL for any other text.
CREATE MACRO size_elements(size) AS if(
    regexp_full_match(size, '\d+(x\d+)*'),
    try_cast(list_product(try_cast(string_split(size, 'x') AS double[])) AS bigint),
    NULL
);
