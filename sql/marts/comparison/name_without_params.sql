-- A benchmark's name less the values of the params `keys`, for the formats whose params are read from the name.
-- Go has them as /key=value. llama-bench's name, such as tg128 @ d4096, says nothing but its three token counts.
CREATE MACRO name_without_params(case_format, case_name, case_params, keys) AS CASE
    WHEN case_format = 'go' AND keys != []
        THEN regexp_replace(case_name, regex_for(['/' || key || '=' || case_params[key] FOR key IN keys]), '/=', 'g')
    WHEN case_format = 'llama-bench' AND list_has_any(keys, ['n_prompt', 'n_gen', 'n_depth']) THEN ''
    ELSE case_name
END;
