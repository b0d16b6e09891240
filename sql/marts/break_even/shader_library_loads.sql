-- One row a shader_library_load line of a kernel sweep.
--
-- position: Counts these lines from 1 within the run.
-- seconds: Its wall_seconds, if it has any.
-- line: The whole line, as JSON text.
CREATE VIEW shader_library_loads AS
WITH kept AS (
    SELECT
        run_id,
        from_json(try_cast(tags['shader_library_load'] AS json), '["JSON"]') AS lines
    FROM runs
),

listed AS (
    SELECT
        run_id,
        generate_subscripts(lines, 1) AS position,
        unnest(lines) AS line
    FROM kept
)

SELECT
    run_id,
    position,
    try_cast(json_extract_string(line, 'wall_seconds') AS double) AS seconds,
    cast(line AS varchar) AS line
FROM listed;
