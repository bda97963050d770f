-- Problems, campaigns, agents, jobs, trials and results.

CREATE TABLE problems (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key text COLLATE "C" NOT NULL UNIQUE,
    operator text NOT NULL,
    dimensions jsonb NOT NULL,
    cost double precision NOT NULL CHECK (cost >= 0) -- arithmetic operations in one run
);

-- All that can be exported shares one namespace.
CREATE TABLE sources (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE CHECK (name <> ''),
    kind text NOT NULL CHECK (kind IN ('campaign')),
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE campaigns (
    id bigint PRIMARY KEY REFERENCES sources,
    digest text NOT NULL, -- of its problems and settings: it tells a repeated submission from a clash of names
    search text NOT NULL CHECK (search IN ('smart', 'exhaustive', 'random', 'none')),
    budget integer CHECK (budget > 0),
    time_limit_s double precision CHECK (time_limit_s > 0),
    seed bigint NOT NULL CHECK (seed >= 0),
    solvers jsonb NOT NULL, -- the names asked for; an empty array asks for all
    operators jsonb NOT NULL, -- the names of its problems' operators, all of which an agent must have
    priority integer NOT NULL
);

-- A campaign's targets, each with the compiler and the solver versions that an agent must have to get its jobs.
CREATE TABLE pins (
    campaign_id bigint NOT NULL REFERENCES campaigns,
    target text NOT NULL,
    compiler text, -- NULL until the first claim, if no agent was connected at submission
    solvers jsonb, -- name: version
    PRIMARY KEY (campaign_id, target),
    CHECK ((compiler IS NULL) = (solvers IS NULL))
);

-- One row for each device of each run of an agent. What it announced never changes, so it is a result's provenance.
CREATE TABLE agents (
    id uuid PRIMARY KEY,
    name text NOT NULL,
    device text NOT NULL,
    target text NOT NULL,
    model text NOT NULL,
    driver text NOT NULL,
    compiler text NOT NULL,
    solvers jsonb NOT NULL CHECK (jsonb_typeof(solvers) = 'object'),
    operators jsonb NOT NULL CHECK (jsonb_typeof(operators) = 'array'),
    joined_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL, -- it counts as connected until then
    left_at timestamptz,
    -- The backend of the `shoal tune` that started it. The agent dies with that command, so once the backend is gone its
    -- job need not wait for the lease to run out.
    tether integer
);
CREATE INDEX agents_present ON agents (target) WHERE left_at IS NULL;

CREATE SEQUENCE lease_tokens;

CREATE TABLE jobs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    campaign_id bigint NOT NULL,
    target text NOT NULL,
    problem_id bigint NOT NULL REFERENCES problems,
    position integer NOT NULL, -- of the problem in the list
    occurrences bigint NOT NULL CHECK (occurrences > 0),
    cost double precision NOT NULL, -- the problem's, here for the queue's index
    state text NOT NULL DEFAULT 'queued',
    message text, -- why it is unsupported or failed
    -- The lease. An ended job keeps the one that it ended under.
    agent_id uuid REFERENCES agents,
    token bigint,
    started_at timestamptz,
    expires_at timestamptz,
    ended_at timestamptz,
    progress double precision NOT NULL DEFAULT 0 CHECK (progress BETWEEN 0 AND 1), -- of a running job's search
    losses integer NOT NULL DEFAULT 0, -- leases that ran out
    FOREIGN KEY (campaign_id, target) REFERENCES pins,
    UNIQUE (campaign_id, problem_id, target),
    CHECK ((state = 'running') = (expires_at IS NOT NULL)),
    CHECK (state <> 'running' OR (agent_id IS NOT NULL AND token IS NOT NULL)),
    CHECK ((state IN ('queued', 'running')) = (ended_at IS NULL))
);
CREATE INDEX jobs_queue ON jobs (campaign_id, target, cost DESC, id) WHERE state = 'queued';
CREATE UNIQUE INDEX jobs_one_per_device ON jobs (agent_id) WHERE state = 'running';

-- A job's life. The trigger refuses any other change of state.
CREATE TABLE job_transitions (
    from_state text,
    to_state text,
    reason text NOT NULL,
    PRIMARY KEY (from_state, to_state)
);
INSERT INTO job_transitions VALUES
    ('queued', 'running', 'a matching agent claimed it'),
    ('running', 'queued', 'its agent left, or its lease ran out'),
    ('running', 'done', 'at least one solver has a verified result'),
    ('running', 'unsupported', 'no solver takes the problem'),
    ('running', 'failed', 'every trial failed, the problem could not be set up, or its lease ran out three times'),
    ('failed', 'queued', 'an operator asked to retry it');

CREATE FUNCTION check_job_transition() RETURNS trigger LANGUAGE plpgsql SET search_path = shoal AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM job_transitions WHERE from_state = OLD.state AND to_state = NEW.state) THEN
        RAISE check_violation USING MESSAGE = format('a job cannot go from %s to %s', OLD.state, NEW.state);
    END IF;
    RETURN NEW;
END
$$;
CREATE TRIGGER job_transition BEFORE UPDATE OF state ON jobs
    FOR EACH ROW WHEN (OLD.state <> NEW.state) EXECUTE FUNCTION check_job_transition();

-- Trials stay when their job moves to another lease.
CREATE TABLE trials (
    job_id bigint NOT NULL REFERENCES jobs,
    token bigint NOT NULL,
    number integer NOT NULL,
    agent_id uuid NOT NULL,
    solver text NOT NULL,
    config text NOT NULL,
    outcome text NOT NULL CHECK (
        outcome IN ('ok', 'compile_error', 'launch_error', 'fault', 'timeout', 'wrong_output', 'too_slow')),
    time_ms double precision CHECK (time_ms > 0),
    message text,
    PRIMARY KEY (job_id, token, number),
    CHECK (CASE WHEN outcome = 'ok' THEN time_ms IS NOT NULL ELSE message IS NOT NULL END)
);

-- Why a solver has no result in a job.
CREATE TABLE reasons (
    job_id bigint NOT NULL REFERENCES jobs,
    solver text NOT NULL,
    reason text NOT NULL,
    PRIMARY KEY (job_id, solver)
);

CREATE TABLE results (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    problem_id bigint NOT NULL REFERENCES problems,
    target text NOT NULL,
    solver text NOT NULL,
    solver_version text NOT NULL,
    config text NOT NULL,
    time_ms double precision NOT NULL CHECK (time_ms > 0),
    default_config text NOT NULL,
    default_ms double precision CHECK (default_ms >= time_ms), -- NULL when the default config failed
    workspace bigint NOT NULL CHECK (workspace >= 0),
    error double precision NOT NULL,
    verified boolean NOT NULL,
    cache_mode text NOT NULL CHECK (cache_mode IN ('warm', 'cold')),
    trial_count integer NOT NULL,
    job_id bigint NOT NULL REFERENCES jobs,
    agent_id uuid NOT NULL REFERENCES agents,
    measured_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (job_id, solver)
);

CREATE TABLE source_results (
    source_id bigint NOT NULL REFERENCES sources,
    result_id bigint NOT NULL REFERENCES results,
    PRIMARY KEY (source_id, result_id)
);

-- Of the versions that an agent offers, those that a campaign asks for. NULL when one is missing.
CREATE FUNCTION solvers_asked(offered jsonb, asked jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN asked = '[]' THEN offered
                ELSE (SELECT jsonb_object_agg(name, offered -> name) FROM jsonb_array_elements_text(asked) AS name
                      HAVING bool_and(offered ? name)) END
$$;

CREATE VIEW untethered_agents AS
SELECT id FROM agents
WHERE left_at IS NULL AND tether IS NOT NULL AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = tether);

CREATE VIEW connected_agents AS
SELECT * FROM agents
WHERE left_at IS NULL AND expires_at > now() AND id NOT IN (SELECT id FROM untethered_agents);

-- Which agent may take the jobs of which campaign.
CREATE VIEW matches AS
SELECT agents.id AS agent_id, pins.campaign_id, pins.target, campaigns.priority, pins.compiler IS NOT NULL AS pinned
FROM pins
JOIN campaigns ON campaigns.id = pins.campaign_id
JOIN agents ON agents.target = pins.target AND agents.operators @> campaigns.operators
WHERE CASE WHEN pins.compiler IS NULL THEN solvers_asked(agents.solvers, campaigns.solvers) IS NOT NULL
           ELSE agents.compiler = pins.compiler AND agents.solvers @> pins.solvers END;

-- Every result of every source, with its provenance. `best` marks one solver for each problem and target.
CREATE VIEW source_result_rows AS
SELECT source_results.source_id, results.job_id, jobs.position,
       problems.key, results.target, results.solver, results.config, results.time_ms, results.default_ms,
       results.workspace, results.verified,
       row_number() OVER (PARTITION BY source_results.source_id, results.problem_id, results.target
                          ORDER BY results.time_ms, results.solver) = 1 AS best,
       results.default_config, results.error, results.trial_count AS trials, jobs.occurrences, problems.cost AS flop,
       results.solver_version, agents.name AS agent, agents.device, agents.model, agents.driver, agents.compiler,
       results.cache_mode, results.measured_at
FROM source_results
JOIN results ON results.id = source_results.result_id
JOIN problems ON problems.id = results.problem_id
JOIN jobs ON jobs.id = results.job_id
JOIN agents ON agents.id = results.agent_id;
