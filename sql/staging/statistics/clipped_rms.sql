-- The root mean square of the moves that are no larger than the bound.
CREATE MACRO clipped_rms(moves, bound) AS sqrt(
    list_avg(list_transform(moves, LAMBDA move: if(move <= bound, move * move, NULL)))
);
