-- The text that `profile --filter` searches: a Hexagon op as its log wrote it after "profile-op ", and any other
-- op as op|names|dims|dtypes|kernel. `stored` is a row of stored_ops.
CREATE MACRO op_line(stored) AS CASE
    WHEN stored.layout IS NULL
        THEN concat(stored.op, '|', stored.names, '|', stored.dims, '|', stored.dtypes, '|', stored.kernel)
    WHEN stored.layout = 'batch'
        THEN concat(stored.op, ' ', stored.dims, ' batch-dur-usec ', cast(stored.usec AS bigint), ' ', stored.details)
    ELSE
        concat(
            CASE stored.layout
                WHEN 'bars'
                    THEN
                        concat_ws(
                            '|', stored.op, stored.names, stored.dims, stored.dtypes, stored.strides,
                            coalesce(stored.kernel, '----'), ''
                        )
                ELSE
                    concat_ws(
                        ' : ', stored.op || ': ' || stored.names, stored.dims, stored.dtypes, stored.strides,
                        stored.buffers, ''
                    )
            END,
            if(stored.layout IN ('bars', 'colons'), 'usec ', 'op-usec '),
            cast(stored.usec AS bigint),
            if(stored.layout IN ('bars', 'colons'), ' cycles ', ' op-cycles '),
            stored.cycles,
            ' start ' || if(stored.category = 'batch', stored.start_cycles, stored.start_cycles & 4294967295)
            || printf(' mhz %.1f', if(stored.usec > 0, stored.cycles / stored.usec, 0)),
            ' pmu [' || array_to_string(stored.pmu, ',') || ']',
            ' ' || stored.details
        )
END;
