-- Campaigns and agents of the MIOpen engine, and the code objects of their results.

-- MIOpen's solvers change with each release and share its version. So its agents offer, and its campaigns pin, the one
-- name "MIOpen", and any names that were asked for go to the driver as they are.
ALTER TABLE agents ADD engine text NOT NULL DEFAULT 'shoal' CHECK (engine IN ('shoal', 'miopen'));
ALTER TABLE campaigns
    ADD engine text NOT NULL DEFAULT 'shoal' CHECK (engine IN ('shoal', 'miopen')),
    ADD miopen_solvers jsonb, -- an empty array asks for all
    ADD CHECK ((engine = 'miopen') = (miopen_solvers IS NOT NULL));

-- The results of one MIOpen job are a record, and are reused together. They share their agent and their measured_at.
ALTER TABLE results ADD miopen_solvers jsonb; -- its campaign's. NULL too if the search was cut short: nothing reuses it

-- Rows of MIOpen's kernel db. Unlike the cache in `code`, they stay as long as a result needs them.
CREATE TABLE kernels (
    digest text COLLATE "C" PRIMARY KEY, -- SHA-256 of the next four columns, each with a newline, and of the blob
    name text NOT NULL,
    arguments text NOT NULL,
    hash text NOT NULL,
    uncompressed_size bigint NOT NULL CHECK (uncompressed_size >= 0),
    blob bytea NOT NULL,
    campaign_id bigint -- that brought it. If its job never ends, it goes with that campaign
);
CREATE INDEX kernels_of_campaign ON kernels (campaign_id);

CREATE TABLE kernel_pieces (
    job_id bigint NOT NULL REFERENCES jobs ON DELETE CASCADE,
    digest text COLLATE "C" NOT NULL,
    number integer NOT NULL,
    bytes bytea NOT NULL,
    PRIMARY KEY (job_id, digest, number)
);

-- The digests of those that it needs. A table with foreign keys would cost a fleet a quarter of its rate.
ALTER TABLE results ADD kernels text[] COLLATE "C" NOT NULL DEFAULT '{}';

CREATE VIEW result_kernels AS SELECT id AS result_id, digest FROM results, unnest(kernels) AS digest;

-- Two compilations of one kernel can differ in their bytes, and then the newest result's counts.
CREATE OR REPLACE VIEW source_kernels AS
SELECT source_id, target, name, arguments, hash, uncompressed_size, blob
FROM imports JOIN imported_kernels ON import_id = imports.id
UNION ALL
SELECT source_id, target, name, arguments, hash, uncompressed_size, blob
FROM (SELECT DISTINCT ON (source_id, target, name, arguments) source_id, target, digest
      FROM source_results JOIN result_kernels USING (result_id) JOIN kernels USING (digest)
      JOIN results ON results.id = result_id
      ORDER BY source_id, target, name, arguments, result_id DESC) AS newest
JOIN kernels USING (digest);

CREATE OR REPLACE VIEW connected_agents AS
SELECT * FROM agents
WHERE left_at IS NULL AND expires_at > now() AND (tether IS NULL OR id NOT IN (SELECT id FROM untethered_agents));

CREATE OR REPLACE VIEW measuring_agents AS SELECT * FROM connected_agents WHERE NOT builder AND NOT drained;

CREATE OR REPLACE VIEW matches AS
SELECT agents.id AS agent_id, pins.campaign_id, pins.target, pins.compiler IS NOT NULL AS pinned,
       coalesce(pins.solvers, solvers_asked(agents.solvers, campaigns.solvers)) AS solvers
FROM pins
JOIN campaigns ON campaigns.id = pins.campaign_id
JOIN agents ON pins.target LIKE replace(replace(agents.target, '_', '\_'), '*', '%')
           AND agents.operators @> campaigns.operators AND agents.engine = campaigns.engine
WHERE CASE WHEN pins.compiler IS NULL THEN solvers_asked(agents.solvers, campaigns.solvers) IS NOT NULL
           ELSE agents.compiler = pins.compiler AND agents.solvers @> pins.solvers END;

CREATE OR REPLACE FUNCTION job_as_seen(job bigint, agent uuid)
RETURNS TABLE (id bigint, problem_id bigint, target text, retried boolean, campaign campaigns, solvers jsonb,
               compiler text, model text)
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = shoal SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT jobs.id, problem_id, jobs.target, retried, campaigns, matches.solvers, compiler,
           CASE WHEN builder THEN (SELECT model FROM agents
                                   WHERE target = jobs.target AND left_at IS NULL AND NOT builder AND engine = 'shoal'
                                   ORDER BY joined_at DESC LIMIT 1) ELSE model END
    FROM jobs JOIN matches USING (campaign_id, target) JOIN campaigns ON campaigns.id = campaign_id
    JOIN agents ON agents.id = matches.agent_id WHERE jobs.id = job AND agents.id = agent;
END
$$;

-- The driver does not say whether a solver is deterministic.
CREATE OR REPLACE VIEW source_result_rows AS
SELECT source_results.source_id, results.problem_id, jobs.position,
       problems.key, results.target, results.solver, results.config, results.time_ms, results.default_ms,
       results.workspace, results.verified,
       row_number() OVER (PARTITION BY source_results.source_id, results.problem_id, results.target
                          ORDER BY results.time_ms, results.solver) = 1 AS best,
       results.default_config, results.error, results.trial_count AS trials, jobs.occurrences, problems.cost AS flop,
       results.solver_version, agents.name AS agent, agents.device, agents.model, agents.driver, agents.compiler,
       results.cache_mode, results.measured_at, results.job_id IS DISTINCT FROM jobs.id AS reused,
       CASE WHEN results.algorithm IS NULL THEN results.deterministic END AS deterministic,
       results.spread, results.disturbed, results.algorithm
FROM source_results
JOIN results ON results.id = source_results.result_id
JOIN problems ON problems.id = results.problem_id
JOIN jobs ON (jobs.problem_id, jobs.target, jobs.campaign_id)
           = (results.problem_id, results.target, source_results.source_id)
JOIN agents ON agents.id = results.agent_id;
