-- How much an op, a layer or a function must add to be a cause of `change`, in a profile that takes `whole`.
CREATE MACRO least_cause(change, whole) AS greatest(
    (op_thresholds()).least_share * change, (op_thresholds()).least_of_profile * whole
);
