-- A selector's comma-separated terms, as a list of {key, value}. A bare word has the key ''.
-- A comma starts a new term only before KEY=, so values and labels may hold commas; there, \, keeps one.
CREATE MACRO selector_terms(selector) AS list_transform(
    string_split(
        replace(regexp_replace(selector, ',([^,=]+=)', chr(31) || '\1', 'g'), '\' || chr(31), ','), chr(31)
    ),
    LAMBDA term: struct_pack(
        key := trim(regexp_extract(term, '^([^=]+)=', 1)),
        value := regexp_replace(term, '^[^=]+=', '')
    )
);
