-- A benchmark's name in lower case, with a slash between its parts, and without what its harness added: BM_ and
-- /real_time, a pytest file, Go's Benchmark and processor count. A tilde ties a count to its noun, so that 100_epochs
-- is not taken for a size. The list is the name, then each pattern with its replacement.
CREATE MACRO name_parts(name) AS lower(
    list_reduce(
        [
            [name],
            ['^Benchmark(?:_|([A-Z]))(.*?)(?:-\d+)?$', '\1\2'],
            ['^(?:\S*\.py::)?(?i:bm|bench|benchmark|test)_', ''],
            ['/(?:(?:real|process|manual)_time|(?:min_time|min_warmup_time|iterations|repeats):[\d.]+)', ''],
            ['[\[\]()]', '/'],
            ['×', 'x'],
            ['[_,]000', '000'],
            ['(?i)(\d)[_ -]((?:epoch|thread|layer|step|iter|iteration|bit)s?)($|\PL)', '\1~\2\3'],
            ['(?i)(threads?)[_ ](\d)', '\1~\2']
        ],
        LAMBDA tidied, rewrite: [regexp_replace(tidied[1], rewrite[1], rewrite[2], 'g')]
    )[1]
);
