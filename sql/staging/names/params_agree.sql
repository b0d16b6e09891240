-- Whether every param that both sides have is equal.
CREATE MACRO params_agree(ours, theirs) AS len(
    list_filter(map_entries(ours), LAMBDA param: theirs[param.key] <> param.value)
) = 0;
