-- Whether a result has every one of the terms as its benchmark name, a param or a tag.
CREATE MACRO meets_case_terms(terms, case_benchmark, case_params, case_tags) AS len(
    list_filter(
        terms,
        LAMBDA term: coalesce(
            case_params[term.key], case_tags[term.key], if(term.key = 'benchmark', case_benchmark, NULL)
        ) IS DISTINCT FROM term.value
    )
) = 0;
