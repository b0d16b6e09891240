-- The chance that Student's t with df degrees of freedom is further from zero than t. A df of 1e7 gives the normal.
-- It integrates (1 + t² / (df sin²θ))^(-df/2) over a quarter turn. With cot θ = e^s the integrand is smooth and
-- positive, so the trapezoid rule keeps its relative accuracy far into the tail.
CREATE MACRO t_tail(t, df) AS least(
    1.0,
    list_sum(
        list_transform(
            [{ 'stretch': 1 + exp(k / 2), 'weight': 1 / cosh(k / 4) } FOR k IN range(-80, 81)],
            LAMBDA node: node.weight * pow(1 + t * t / df * node.stretch, -df / 2)
        )
    ) / (4 * pi())
);
