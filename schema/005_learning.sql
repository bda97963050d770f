-- Cold caches, searches that stop by themselves, measurements that say how far to trust them, and lessons.

DROP VIEW awaited_twins;
DROP FUNCTION has_space;

ALTER TABLE campaigns DROP most_trials;
ALTER TABLE campaigns
    ADD cache_mode text NOT NULL DEFAULT 'warm' CHECK (cache_mode IN ('warm', 'cold')),
    ADD self_stopping boolean NOT NULL GENERATED ALWAYS AS (search = 'smart' AND budget IS NULL) STORED,
    -- The budget in a form that compares with a result's. A search that stops by itself is content with 32 trials.
    ADD most_trials double precision NOT NULL GENERATED ALWAYS AS (
        CASE search WHEN 'none' THEN 0 WHEN 'smart' THEN coalesce(budget, 32)
                    ELSE coalesce(budget::float8, 'Infinity') END) STORED;

ALTER TABLE agents
    ADD probe_ms double precision CHECK (probe_ms > 0), -- its undisturbed time for the probe
    ADD probed_at timestamptz; -- when it first said so. It then stays, so that a request rewrites no index
CREATE INDEX agents_probed ON agents (target, probed_at) WHERE probed_at IS NOT NULL;

ALTER TABLE jobs ADD disturbed boolean NOT NULL DEFAULT false; -- so its trials serve no other campaign

ALTER TABLE results
    ADD spread double precision CHECK (spread >= 0), -- of the final samples, relative to the time
    ADD disturbed boolean NOT NULL DEFAULT false,
    ADD by_promise boolean NOT NULL DEFAULT false, -- its rivals did not take turns, so it may have had a single trial
    ADD self_stopped boolean NOT NULL DEFAULT false; -- its most_trials is then 0, unless the whole space was tried

-- Whether a campaign with these solvers is content with a result, if that is of its solver version, compiler and model.
-- Without some of the result's rivals, the same limits are larger ones.
CREATE FUNCTION will_do(result results, campaign campaigns, solvers jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE
SET search_path = shoal AS $$
    SELECT result.verified AND NOT result.disturbed AND result.cache_mode = campaign.cache_mode
       -- It is of the very space that the campaign's constraints leave.
       AND allows_all(campaign.max_workspace, campaign.deterministic,
                      result.asked_workspace, result.asked_deterministic)
       AND (allows_all(result.asked_workspace, result.asked_deterministic,
                       campaign.max_workspace, campaign.deterministic) OR NOT result.narrowed)
       AND result.most_seconds * share >= campaign.most_seconds
       AND CASE WHEN result.most_trials = 'Infinity' THEN true
                WHEN result.self_stopped AND NOT campaign.self_stopping THEN campaign.search = 'none'
                WHEN result.by_promise AND share < 1 THEN result.trial_count >= campaign.most_trials
                ELSE result.self_stopped OR result.most_trials * share >= campaign.most_trials END
    FROM (SELECT (1 + count(*) FILTER (WHERE solvers ? rival))::float8 / (1 + count(*)) AS share
          FROM unnest(result.rivals) AS rival) AS narrowing
$$;

-- A twin is another campaign's job for the same problem and target. A job waits while one runs that will give it a
-- result or trials, unless it has a result to reuse already, or is more urgent and would be done sooner by itself.
CREATE VIEW awaited_twins AS
SELECT twin.problem_id, twin.target, ours.id AS campaign_id, agents.model
FROM jobs AS twin
JOIN agents ON agents.id = twin.agent_id
JOIN campaigns AS theirs ON theirs.id = twin.campaign_id
JOIN pins AS their_pin ON (their_pin.campaign_id, their_pin.target) = (twin.campaign_id, twin.target)
JOIN pins ON (pins.target, pins.compiler) = (their_pin.target, their_pin.compiler)
JOIN campaigns AS ours ON ours.id = pins.campaign_id AND ours.id <> theirs.id
WHERE twin.token IS NOT NULL AND twin.ended_at IS NULL AND NOT ours.afresh AND theirs.cache_mode = ours.cache_mode
  AND (theirs.priority >= ours.priority OR theirs.most_trials <= ours.most_trials)
  AND allows_all(theirs.max_workspace, theirs.deterministic, ours.max_workspace, ours.deterministic)
  AND EXISTS (SELECT FROM jsonb_each_text(pins.solvers) AS solver WHERE their_pin.solvers ->> solver.key = solver.value)
  AND NOT EXISTS (
      SELECT FROM results JOIN agents AS measurer ON measurer.id = results.agent_id
      WHERE (results.problem_id, results.target, measurer.compiler, measurer.model)
          = (twin.problem_id, twin.target, pins.compiler, agents.model)
        AND solver_version = pins.solvers ->> solver AND will_do(results, ours, pins.solvers) OFFSET 0);

CREATE OR REPLACE VIEW source_result_rows AS
SELECT source_results.source_id, results.problem_id, jobs.position,
       problems.key, results.target, results.solver, results.config, results.time_ms, results.default_ms,
       results.workspace, results.verified,
       row_number() OVER (PARTITION BY source_results.source_id, results.problem_id, results.target
                          ORDER BY results.time_ms, results.solver) = 1 AS best,
       results.default_config, results.error, results.trial_count AS trials, jobs.occurrences, problems.cost AS flop,
       results.solver_version, agents.name AS agent, agents.device, agents.model, agents.driver, agents.compiler,
       results.cache_mode, results.measured_at, results.job_id IS DISTINCT FROM jobs.id AS reused,
       results.deterministic, results.spread, results.disturbed
FROM source_results
JOIN results ON results.id = source_results.result_id
JOIN problems ON problems.id = results.problem_id
JOIN jobs ON (jobs.problem_id, jobs.target, jobs.campaign_id)
           = (results.problem_id, results.target, source_results.source_id)
JOIN agents ON agents.id = results.agent_id;

-- A job, if the agent matches it. It needs no lease. A builder goes by the model of the newest device of that target,
-- and while there is none its model is NULL. A function, so that the plan is kept.
CREATE FUNCTION job_as_seen(job bigint, agent uuid)
RETURNS TABLE (id bigint, problem_id bigint, target text, retried boolean, campaign campaigns, solvers jsonb,
               compiler text, model text)
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = shoal SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT jobs.id, problem_id, jobs.target, retried, campaigns, matches.solvers, compiler,
           CASE WHEN builder THEN (SELECT model FROM agents
                                   WHERE target = jobs.target AND left_at IS NULL AND NOT builder
                                   ORDER BY joined_at DESC LIMIT 1) ELSE model END
    FROM jobs JOIN matches USING (campaign_id, target) JOIN campaigns ON campaigns.id = campaign_id
    JOIN agents ON agents.id = matches.agent_id WHERE jobs.id = job AND agents.id = agent;
END
$$;

-- Names the lessons that a job may read for one solver. `reader` is the job's campaign if that is afresh, and else 0.
CREATE FUNCTION shelf(reader bigint, target text, operator text, solver text, version text)
RETURNS uuid LANGUAGE sql IMMUTABLE
RETURN md5(reader::text || ' ' || target || ' ' || operator || ' ' || solver || ' ' || version)::uuid;

-- What a job has learnt about a solver. A campaign that is afresh puts each lesson on its own shelf too. The indexes
-- that find neighbours begin with the shelf, so a look-up steps over nothing that it may not read.
CREATE TABLE lessons (
    shelf uuid NOT NULL,
    token bigint NOT NULL, -- of the lease, so the greatest is the newest
    campaign_id bigint NOT NULL,
    job_id bigint NOT NULL,
    problem_id bigint NOT NULL,
    family bigint NOT NULL, -- of the key, as core/likeness.h has it
    cost double precision NOT NULL,
    key text COLLATE "C" NOT NULL,
    model text NOT NULL,
    cache_mode text NOT NULL,
    lesson text NOT NULL, -- only agents read it
    PRIMARY KEY (shelf, token) INCLUDE (problem_id)
);
CREATE INDEX lessons_by_key ON lessons (shelf, family, key, problem_id);
CREATE INDEX lessons_by_cost ON lessons (shelf, family, cost, problem_id);
CREATE INDEX lessons_of_problem ON lessons (problem_id);

-- A trial that is measured again can go from too_slow to ok, too.
CREATE FUNCTION tally_amended_trials() RETURNS trigger LANGUAGE plpgsql SET search_path = shoal AS $$
BEGIN
    INSERT INTO tallies AS own (campaign_id, target, failed_trials)
    SELECT campaign_id, target, sum(change)
    FROM (SELECT job_id, 1 AS change FROM after WHERE outcome <> 'ok'
          UNION ALL SELECT job_id, -1 FROM before WHERE outcome <> 'ok') AS changed,
         LATERAL (SELECT campaign_id, target FROM jobs WHERE id = job_id LIMIT 1) AS job
    GROUP BY campaign_id, target
    ON CONFLICT (campaign_id, target, backend) DO UPDATE SET failed_trials = own.failed_trials + excluded.failed_trials;
    RETURN NULL;
END
$$;
DROP TRIGGER tally_changed_trials ON trials;
CREATE TRIGGER tally_changed_trials AFTER UPDATE ON trials REFERENCING OLD TABLE AS before NEW TABLE AS after
    EXECUTE FUNCTION tally_amended_trials();

ALTER TABLE build_marks ADD builder boolean NOT NULL DEFAULT true; -- else it is that of devices' previews
