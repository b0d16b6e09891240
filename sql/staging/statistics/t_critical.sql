-- The 97.5% point of Student's t, for any df of at least 1.
-- Its logarithm is fitted by a polynomial in 1 / df, to within 5e-7.
CREATE MACRO t_critical(df) AS exp(
    list_dot_product(
        [0.6729265, 1.2103234, 0.7085033, 0.1437648, -0.1955885, -0.1647088, 0.2836657, -0.1427382, 0.0259421],
        list_transform(range(9), LAMBDA k: pow(greatest(df, 1), -k))
    )
);
