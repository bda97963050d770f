-- Campaigns that can be steered, results that outlive their campaign, tokens, sick devices and shared code.

DROP VIEW source_result_rows, matches, connected_agents, untethered_agents;

ALTER TABLE problems ALTER dimensions TYPE json; -- half the size of jsonb, and quicker to write

ALTER TABLE sources DROP CONSTRAINT sources_kind_check, ADD CHECK (kind IN ('campaign', 'release'));

ALTER TABLE campaigns
    -- Only an active campaign's jobs are given out. The queued jobs of a cancelled one count as cancelled.
    ADD control text NOT NULL DEFAULT 'active' CHECK (control IN ('active', 'paused', 'cancelled')),
    ADD force boolean NOT NULL DEFAULT false,
    ADD base_id bigint REFERENCES sources,
    ADD afresh boolean NOT NULL GENERATED ALWAYS AS ( -- it uses no other campaign's results or trials
        force OR (search = 'none' AND base_id IS NOT NULL)) STORED,
    -- The budget and the time limit in a form that compares with a result's.
    ADD most_trials double precision NOT NULL GENERATED ALWAYS AS (
        CASE WHEN search = 'none' THEN 0 ELSE coalesce(budget::float8, 'Infinity') END) STORED,
    ADD most_seconds double precision NOT NULL GENERATED ALWAYS AS (
        CASE WHEN search = 'none' THEN 0 ELSE coalesce(time_limit_s, 'Infinity') END) STORED;

CREATE TABLE access_tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    hash text NOT NULL UNIQUE, -- SHA-256. A token is 256 random bits, so it needs no salt and no slow hash
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);
CREATE UNIQUE INDEX access_tokens_live ON access_tokens (name) WHERE revoked_at IS NULL;

-- A device has at most one job, so its `expires_at` is that of the job's lease too.
ALTER TABLE agents
    SET (fillfactor = 50), -- every request rewrites the row
    ADD builder boolean NOT NULL DEFAULT false, -- it only compiles. Its target may end in *, for all that begin so
    -- Devices that agree in this may take the same jobs, and measure comparably.
    ADD abilities text NOT NULL GENERATED ALWAYS AS (
        md5(builder::text || ' ' || target || ' ' || solvers::text || operators::text || compiler || ' ' || model)) STORED,
    ADD access_token_id bigint REFERENCES access_tokens,
    ADD drained boolean NOT NULL DEFAULT false,
    ADD proven boolean NOT NULL DEFAULT false, -- it has measured a result
    ADD strikes integer NOT NULL DEFAULT 0 CHECK (strikes >= 0), -- failed jobs in a row that no other device failed too
    ADD quarantine text, -- its cause. It ends with the next result, or when other devices fail those jobs too
    ADD resting_until timestamptz, -- in quarantine it gets no job until then
    ADD CHECK ((quarantine IS NULL) = (resting_until IS NULL));

ALTER TABLE jobs
    -- Claims step over the dead entries at the head of jobs_queue until a vacuum removes them.
    SET (autovacuum_vacuum_scale_factor = 0.05),
    DROP expires_at,
    DROP losses,
    ADD searched_s double precision NOT NULL DEFAULT 0, -- of its time limit, over all leases
    ADD advanced_at timestamptz, -- when a report last brought trials
    ADD doubted boolean NOT NULL DEFAULT false, -- after its setbacks, not every device may take it
    ADD retried boolean NOT NULL DEFAULT false, -- so a config that failed before is tried again
    DROP CONSTRAINT jobs_campaign_id_problem_id_target_key,
    ADD UNIQUE (problem_id, target, campaign_id);
DROP INDEX jobs_queue;
CREATE INDEX jobs_queue ON jobs (campaign_id, target, (-cost), id) WHERE state = 'queued' AND NOT doubted;
CREATE INDEX jobs_doubted ON jobs (campaign_id, target, (-cost), id) WHERE state = 'queued' AND doubted;
CREATE INDEX jobs_unsolved ON jobs (campaign_id, target, position) WHERE state IN ('unsupported', 'failed');

UPDATE job_transitions SET reason = changed.reason
FROM (VALUES
    ('running', 'queued', 'its agent left or fell silent, its device is sick, or its campaign was paused or cancelled'),
    ('running', 'failed', 'every trial failed, the problem could not be set up, or it was the end of three agents'),
    ('failed', 'queued', 'the failure may be the device''s, or an operator asked to retry it')
) AS changed (from_state, to_state, reason)
WHERE (job_transitions.from_state, job_transitions.to_state) = (changed.from_state, changed.to_state);

-- Leases that ended badly. Either the job or the device is to blame, and only several of these can tell which.
CREATE TABLE setbacks (
    job_id bigint NOT NULL REFERENCES jobs,
    token bigint NOT NULL,
    agent_id uuid NOT NULL REFERENCES agents,
    kind text NOT NULL CHECK (kind IN (
        'silent',   -- the lease ran out
        'returned', -- it did, but the agent came back, so it had not died
        'sick',     -- a device that had been sound could measure nothing any more
        'failed',   -- the job failed in a way that may be the device's fault
        'unfit')),  -- it failed in a way that says nothing against the device
    cause text,
    PRIMARY KEY (job_id, token)
);
CREATE INDEX setbacks_of_agent ON setbacks (agent_id);

-- The changes that every job makes skip the look-up in job_transitions, and a change needs no lock before it.
DROP TRIGGER job_transition ON jobs;
CREATE TRIGGER job_transition AFTER UPDATE OF state ON jobs FOR EACH ROW
    WHEN (OLD.state <> NEW.state AND (OLD.state, NEW.state) NOT IN (('queued', 'running'), ('running', 'done')))
    EXECUTE FUNCTION check_job_transition();

-- A foreign key costs a query for each row. Problems and agents are never deleted, and their ids are copied from rows
-- that were just read. Trials are written only under a lease that was just checked.
ALTER TABLE jobs DROP CONSTRAINT jobs_problem_id_fkey, DROP CONSTRAINT jobs_agent_id_fkey;
ALTER TABLE results DROP CONSTRAINT results_problem_id_fkey, DROP CONSTRAINT results_agent_id_fkey;
ALTER TABLE trials DROP CONSTRAINT trials_job_id_fkey;

ALTER TABLE results
    ALTER job_id DROP NOT NULL, -- NULL once the campaign that measured it is deleted, and another source holds it
    ADD most_trials double precision, -- what its campaign allowed. Both are infinite if the whole space was tried
    ADD most_seconds double precision,
    ADD rivals text[] NOT NULL DEFAULT '{}'; -- the other solvers of its job that have a result, and shared the budget
UPDATE results SET most_trials = campaigns.most_trials, most_seconds = campaigns.most_seconds
FROM jobs JOIN campaigns ON campaigns.id = jobs.campaign_id WHERE jobs.id = results.job_id;
ALTER TABLE results ALTER most_trials SET NOT NULL, ALTER most_seconds SET NOT NULL;
CREATE INDEX results_of_problem ON results (problem_id);
CREATE INDEX source_results_of_result ON source_results (result_id);

-- The fleet's code cache. An entry with no hash is being compiled.
CREATE TABLE code (
    key text COLLATE "C" PRIMARY KEY, -- the hash of source, options, architecture and compiler
    hash text, -- SHA-256 of the code object
    size bigint NOT NULL DEFAULT 0,
    pieces integer,
    access_token_id bigint, -- that it came under, and goes with
    builder_id uuid,
    building_until timestamptz, -- others wait until then. NULL: it failed or was late, so nobody waits again
    used_at timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE code_pieces (
    key text COLLATE "C" NOT NULL REFERENCES code ON DELETE CASCADE,
    hash text NOT NULL,
    number integer NOT NULL,
    bytes bytea NOT NULL,
    PRIMARY KEY (key, hash, number)
);

-- The last job, in the queue's order, that a builder with these abilities was given.
CREATE TABLE build_marks (
    campaign_id bigint NOT NULL,
    target text NOT NULL,
    abilities text NOT NULL,
    cost double precision NOT NULL,
    job_id bigint NOT NULL,
    PRIMARY KEY (campaign_id, target, abilities),
    FOREIGN KEY (campaign_id, target) REFERENCES pins ON DELETE CASCADE
);

CREATE VIEW untethered_agents AS
SELECT id FROM agents
WHERE left_at IS NULL AND tether IS NOT NULL AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = tether);

CREATE VIEW connected_agents AS
SELECT * FROM agents
WHERE left_at IS NULL AND expires_at > now() AND (tether IS NULL OR id NOT IN (SELECT id FROM untethered_agents));

CREATE VIEW measuring_agents AS SELECT * FROM connected_agents WHERE NOT builder AND NOT drained;

-- Which agent may take the jobs of which campaign, and with which solver versions.
CREATE VIEW matches AS
SELECT agents.id AS agent_id, pins.campaign_id, pins.target, pins.compiler IS NOT NULL AS pinned,
       coalesce(pins.solvers, solvers_asked(agents.solvers, campaigns.solvers)) AS solvers
FROM pins
JOIN campaigns ON campaigns.id = pins.campaign_id
JOIN agents ON pins.target LIKE replace(replace(agents.target, '_', '\_'), '*', '%')
           AND agents.operators @> campaigns.operators
WHERE CASE WHEN pins.compiler IS NULL THEN solvers_asked(agents.solvers, campaigns.solvers) IS NOT NULL
           ELSE agents.compiler = pins.compiler AND agents.solvers @> pins.solvers END;

-- The devices that can give a second opinion on a failed job. Those of the same host may share its fault, so they must
-- have shown that they work. The agent of a `shoal tune` takes no other campaign's jobs.
CREATE VIEW witnesses AS
SELECT setbacks.job_id, other.id AS agent_id
FROM setbacks
JOIN jobs ON jobs.id = setbacks.job_id
JOIN agents AS first ON first.id = setbacks.agent_id
JOIN measuring_agents AS other ON other.target = jobs.target AND other.id <> first.id AND other.quarantine IS NULL
JOIN matches ON (matches.agent_id, matches.campaign_id, matches.target) = (other.id, jobs.campaign_id, jobs.target)
WHERE setbacks.kind IN ('failed', 'unfit')
  AND CASE WHEN other.name = first.name THEN other.proven ELSE other.tether IS NULL END;

-- A twin is another campaign's job for the same problem and target. A job waits while one runs that will give it a
-- result to reuse, unless it has such a result already, or is more urgent and would be done sooner by itself.
CREATE VIEW awaited_twins AS
SELECT twin.problem_id, twin.target, ours.id AS campaign_id, agents.model
FROM jobs AS twin
JOIN agents ON agents.id = twin.agent_id
JOIN campaigns AS theirs ON theirs.id = twin.campaign_id
JOIN pins AS their_pin ON (their_pin.campaign_id, their_pin.target) = (twin.campaign_id, twin.target)
JOIN pins ON (pins.target, pins.compiler) = (their_pin.target, their_pin.compiler)
JOIN campaigns AS ours ON ours.id = pins.campaign_id AND ours.id <> theirs.id
WHERE twin.token IS NOT NULL AND twin.ended_at IS NULL AND NOT ours.afresh
  AND (theirs.priority >= ours.priority OR theirs.most_trials <= ours.most_trials)
  AND EXISTS (SELECT FROM jsonb_each_text(pins.solvers) AS solver WHERE their_pin.solvers ->> solver.key = solver.value)
  AND NOT EXISTS (
      SELECT FROM results JOIN agents AS measurer ON measurer.id = results.agent_id
      WHERE (results.problem_id, results.target, measurer.compiler, measurer.model)
          = (twin.problem_id, twin.target, pins.compiler, agents.model)
        AND solver_version = pins.solvers ->> solver AND results.most_trials >= ours.most_trials OFFSET 0);

-- A function, so that only the claims that meet a running twin pay for planning this.
CREATE FUNCTION awaits_twin(job jobs, claimant uuid) RETURNS boolean LANGUAGE plpgsql STABLE SET search_path = shoal AS $$
BEGIN
    RETURN EXISTS (SELECT FROM awaited_twins
                   WHERE (problem_id, target, campaign_id) = (job.problem_id, job.target, job.campaign_id)
                     AND model = (SELECT model FROM agents WHERE id = claimant));
END
$$;

-- Every result of every campaign, with its provenance. `best` marks one solver for each problem and target.
CREATE VIEW source_result_rows AS
SELECT source_results.source_id, results.problem_id, jobs.position,
       problems.key, results.target, results.solver, results.config, results.time_ms, results.default_ms,
       results.workspace, results.verified,
       row_number() OVER (PARTITION BY source_results.source_id, results.problem_id, results.target
                          ORDER BY results.time_ms, results.solver) = 1 AS best,
       results.default_config, results.error, results.trial_count AS trials, jobs.occurrences, problems.cost AS flop,
       results.solver_version, agents.name AS agent, agents.device, agents.model, agents.driver, agents.compiler,
       results.cache_mode, results.measured_at, results.job_id IS DISTINCT FROM jobs.id AS reused
FROM source_results
JOIN results ON results.id = source_results.result_id
JOIN problems ON problems.id = results.problem_id
JOIN jobs ON (jobs.problem_id, jobs.target, jobs.campaign_id)
           = (results.problem_id, results.target, source_results.source_id)
JOIN agents ON agents.id = results.agent_id;
