-- The layer in an op's names. A weight (blk.18., layers.18.) says it best, then the output, then any input
-- (Kcur-18, cache_k_l18). Automatic names such as node_733 have none.
CREATE MACRO layer_of(tensor_names) AS try_cast(
    coalesce(
        nullif(regexp_extract(tensor_names, '\b(?:blk|layers?)\.([0-9]+)\b', 1), ''),
        nullif(regexp_extract(tensor_names, '-> .*?[A-Za-z)](?:-|_l)([0-9]+)\b', 1), ''),
        regexp_extract(tensor_names, '[A-Za-z)](?:-|_l)([0-9]+)\b.* -> ', 1)
    ) AS integer
);
