-- The same for two runs only if they are one piece of content that landed twice.
CREATE MACRO measurement_id(run, content, part) AS concat(coalesce(content, run), '/', part);
