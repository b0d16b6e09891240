-- Whether a device is in a list, where HTP0 also stands for HTP0:1. A NULL list has every device.
CREATE MACRO on_devices(op_device, devices) AS (
    devices IS NULL
    OR list_contains(cast(devices AS varchar[]), op_device)
    OR list_contains(cast(devices AS varchar[]), regexp_replace(op_device, ':[^:]*$', ''))
);
