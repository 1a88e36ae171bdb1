-- name: ruled
-- This gives the deleted variants, the retired jobs and the suppressed edges of the pipelines that a rule has renamed.
-- A job stays retired only if nothing else runs it in its new pipeline, and the rule has not merged it with others.
WITH moved AS MATERIALIZED (
    SELECT c.kind, c.subject, c.source, c.made_at, v.*
    FROM correction c, LATERAL (
        SELECT id, job, job_name, pipeline FROM variant WHERE unruled = coalesce(c.pipeline, c.subject) OFFSET 0
    ) v
    WHERE c.kind IN ('delete-pipeline', 'retire-pipeline') OR c.pipeline IS NOT NULL
)
SELECT kind, id AS subject, NULL::bigint AS source, pipeline, max(made_at) AS made_at
FROM moved WHERE kind = 'delete-pipeline' GROUP BY kind, id, pipeline
UNION ALL
SELECT kind, job, NULL, pipeline, min(made_at) FROM moved
WHERE kind = 'retire-pipeline' AND strpos(job_name, '*') = 0 GROUP BY kind, job, pipeline
HAVING count(DISTINCT id) = (SELECT count(*) FROM variant WHERE job = moved.job AND pipeline + 0 = moved.pipeline)
UNION ALL
SELECT DISTINCT kind, (SELECT asset FROM binding WHERE address = subject), (SELECT asset FROM binding WHERE address = source),
    pipeline, made_at
FROM moved WHERE kind = 'suppress-edge'
