-- Every threshold behind `is_cause`. docs/causes.md has the rule.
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
    'least_of_profile': 0.01,
    -- A layer explains more, since an op that slowed everywhere adds a little to each.
    'least_layer_share': 0.3,
    -- If one inner layer or one callee has this share of a change, it is named in place of what encloses it.
    'most_of_a_change': 2 / 3,
    -- The least run-to-run noise of a function's share of the samples, in log odds.
    'least_share_noise': 0.02,
    -- The share of the samples from which a function may be a cause without gaining any.
    'nearly_all': 0.8
};
