-- How much a stack counts in its profile: its time, else its count of a hardware event, else its samples.
CREATE MACRO sample_weight(stack_usec, events, stack_samples) AS coalesce(stack_usec, events, stack_samples);
