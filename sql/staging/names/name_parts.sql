-- A benchmark's own name in lower case, with a slash between its parts and 1_000 as 1000.
-- A tilde ties a count to its noun, so that 100_epochs and threads_4 are not taken for sizes.
CREATE MACRO name_parts(name) AS regexp_replace(
    regexp_replace(translate(lower(without_harness_text(name)), '[]()×', '////x'), '[_,]000', '000', 'g'),
    '(\d)[_ -]((?:epoch|thread|layer|step|iter|iteration|bit)s?(?:$|\PL))|(threads?)[_ ](\d)',
    '\1\3~\2\4',
    'g'
);
