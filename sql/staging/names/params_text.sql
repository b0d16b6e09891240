-- Params as KEY=VALUE words.
CREATE MACRO params_text(params) AS array_to_string(
    [param.key || '=' || param.value FOR param IN map_entries(params)], ' '
);
