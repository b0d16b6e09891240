-- The words of a lower-case name, less the given ones, joined by underscores.
CREATE MACRO name_words(name, left_out := cast([] AS varchar[])) AS array_to_string(
    list_filter(
        regexp_extract_all(name, '(?:\d\.\d|[\pL\pN\pM])+'),
        LAMBDA word: NOT list_contains(left_out, word)
    ),
    '_'
);
