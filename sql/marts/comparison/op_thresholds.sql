-- Every threshold behind `is_cause`. docs/profiles.md has the rule.
CREATE MACRO op_thresholds() AS {
    -- How many different ops it takes to tell what they all did from what one did.
    'least_ops': 5,
    -- The run-to-run noise of a call's time, as a log ratio: the least, and what is assumed with fewer ops than that.
    'least_noise': 0.01,
    'assumed_noise': 0.05,
    -- How many degrees of freedom the noise from within the profiles counts for, beside that of repeated runs.
    'prior_df': 2,
    -- How many standard errors are beyond noise. It is high as a profile has many groups, and their noise long tails.
    'least_errors': 4,
    -- A cause explains this share of the change, and this share of the profile's time.
    'least_share': 0.1,
    'least_of_profile': 0.01
};
