-- How far each level in a list is from the one that many places after it.
CREATE MACRO moves_over(levels, places) AS list_transform(
    range(1, len(levels) - places + 1), LAMBDA i: abs(levels[i + places] - levels[i])
);
