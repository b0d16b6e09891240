-- Where a run's cases ran unless they say otherwise: its device or, if that is the default, one its backend names.
CREATE MACRO run_accelerator(device, backend) AS coalesce(nullif(device, 'cpu'), device_in_name(lower(backend)), 'cpu');
