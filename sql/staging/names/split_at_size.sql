-- The size in the result of name_parts, with the text around it, or NULL. The size is a labelled number
-- (n=200), else the last part that is a number (/200, /256x256), else the last word that is one (matmul_256).
CREATE MACRO split_at_size(parts) AS list_filter(
    [
        regexp_extract(
            parts,
            '^(|.*?[^\pL\pN])(?:(?:n_points|points|elements|size|length|len|n) ?[=:] ?|n)(\d+(?:x\d+)*)($|[_ /,;].*)$',
            ['before', 'size', 'after']
        ),
        regexp_extract(parts, '^(.*/) *(\d+(?:x\d+)*) *($|/.*)$', ['before', 'size', 'after']),
        regexp_extract(
            parts, '^(.*[_ /-])(\d+(?:x\d+)*)(?:[_ ]?(?:points|pts|elements))?($|[_ /].*)$', ['before', 'size', 'after']
        )
    ],
    LAMBDA found: found.size <> ''
)[1];
