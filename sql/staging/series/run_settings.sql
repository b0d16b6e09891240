-- Internal: one row a run, with its repository and the model of its device. NULL means unknown.
CREATE VIEW run_settings AS
SELECT
    run_id,
    device,
    landed_at,
    input_part,
    repository,
    hash(suite, backend, host, device) AS place,
    -- PyTorch scripts often give only "cuda:0" as the device's name.
    if(
        device = 'cpu',
        tags['cpu'],
        nullif(regexp_replace(tags['device_name'], '^(cuda|gpu|mps|npu|xpu)(:\d+)?$', '', 'i'), '')
    ) AS device_model
FROM run_commits;
