-- A benchmark's name in lower case, with a slash between its parts and without a harness's prefix such as BM_.
-- A tilde ties a count to its noun, so that 100_epochs is not taken for a size.
CREATE MACRO name_parts(name) AS regexp_replace(
    regexp_replace(
        translate(
            lower(regexp_replace(name, '^(?:(?i:bm|bench|benchmark|test)_|Benchmark([A-Z]))', '\1')), '[]()×', '////x'
        ),
        '(\d)[_ -](epoch|thread|layer|step|iter|bit)|(?:(threads?)[_ ](\d))', '\1\3~\2\4', 'g'
    ),
    '[_,]000', '000', 'g'
);
