-- How far the costs b, less `shift`, lie above the costs a, as a z score. The lists are pairs, in the same order.
-- Each run is scored by the logarithm of its rank among all of them, so the fastest runs weigh most: a disturbance only
-- ever adds time. If a coin decided which run of each pair was whose, each difference is as likely negative as
-- positive, whatever the noise. Their sum is therefore scaled by their own size, and no distribution is assumed.
CREATE MACRO savage_z(a, b, shift) AS list_transform(
    list_transform(
        [list_grade_up(list_grade_up(a || list_transform(b, LAMBDA cost: cost - shift)))],
        LAMBDA ranks: list_transform(
            list_zip(list_slice(ranks, 1, len(a)), list_slice(ranks, len(a) + 1, -1)),
            LAMBDA pair: ln((pair[2] - 0.5) / (pair[1] - 0.5))
        )
    ),
    LAMBDA gaps: list_sum(gaps) / sqrt(list_dot_product(gaps, gaps))
)[1];
