-- A selector's comma-separated terms, as a list of {key, value}. A bare word has the key ''.
-- A comma starts a new term only before KEY=, so values and labels may hold commas.
CREATE MACRO selector_terms(selector) AS list_transform(
    string_split(regexp_replace(selector, ',\s*([^,=]+=)', chr(31) || '\1', 'g'), chr(31)),
    LAMBDA term: struct_pack(
        key := trim(regexp_extract(term, '^([^=]+)=', 1)),
        value := regexp_replace(term, '^[^=]+=', '')
    )
);
