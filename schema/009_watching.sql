-- What those who watch a campaign ask for. It is kept as the work comes in, so that no answer reads every job or trial.

ALTER TABLE access_tokens ADD read_only boolean NOT NULL DEFAULT false; -- it opens HTTP, and admits no agent

ALTER TABLE agents
    ADD heard_at timestamptz NOT NULL DEFAULT now(),
    ADD measured_s double precision NOT NULL DEFAULT 0,
    ADD failed_trials bigint NOT NULL DEFAULT 0;
UPDATE agents SET heard_at = least(expires_at, left_at, now());
CREATE INDEX agents_left ON agents (left_at) WHERE left_at IS NOT NULL;

-- A scout is a light job that goes early, as if it had this cost, so that the ETA knows how long such jobs take.
ALTER TABLE jobs
    ADD scout_cost double precision,
    ADD queue_cost double precision NOT NULL GENERATED ALWAYS AS (coalesce(scout_cost, cost)) STORED;
DROP INDEX jobs_queue;
CREATE INDEX jobs_queue ON jobs (campaign_id, target, (-queue_cost), id) WHERE state = 'queued' AND NOT doubted;
ALTER TABLE build_marks RENAME cost TO queue_cost;

DROP VIEW totals;
ALTER TABLE tallies DROP done_weight, DROP done_s, ADD changed_at timestamptz NOT NULL DEFAULT now();
CREATE VIEW totals AS
SELECT campaign_id, target, sum(queued)::bigint AS queued, sum(running)::bigint AS running, sum(done)::bigint AS done,
       sum(unsupported)::bigint AS unsupported, sum(failed)::bigint AS failed, sum(weight) AS weight,
       sum(ended_weight) AS ended_weight, sum(trials)::bigint AS trials, sum(failed_trials)::bigint AS failed_trials,
       sum(reused)::bigint AS reused, max(last_token) AS last_token, max(changed_at) AS changed_at,
       sum(queued + running + done + unsupported + failed)::bigint AS total,
       sum(done + unsupported + failed)::bigint AS ended
FROM tallies GROUP BY campaign_id, target;

CREATE FUNCTION octave(cost double precision) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN floor(ln(cost + 1) / ln(2::float8));

-- The same by the octave of the jobs' cost, for the ETA.
CREATE TABLE workloads (
    campaign_id bigint NOT NULL,
    target text NOT NULL,
    octave integer NOT NULL,
    backend integer NOT NULL DEFAULT pg_backend_pid(),
    jobs bigint NOT NULL,
    weight double precision NOT NULL,
    ended bigint NOT NULL,
    ended_weight double precision NOT NULL,
    ended_s double precision NOT NULL,
    PRIMARY KEY (campaign_id, target, octave, backend),
    FOREIGN KEY (campaign_id, target) REFERENCES pins ON DELETE CASCADE
) WITH (fillfactor = 50);

ALTER TYPE job_change ADD ATTRIBUTE octave integer;

CREATE OR REPLACE FUNCTION tally(changes job_change[]) RETURNS void LANGUAGE plpgsql SET search_path = shoal AS $$
BEGIN
    INSERT INTO tallies AS own (campaign_id, target, queued, running, done, unsupported, failed,
                                weight, ended_weight, last_token)
    SELECT campaign_id, target,
           sum(jobs * (state = 'queued')::int), sum(jobs * (state = 'running')::int),
           sum(jobs * (state = 'done')::int), sum(jobs * (state = 'unsupported')::int),
           sum(jobs * (state = 'failed')::int), CASE WHEN sum(jobs) = 0 THEN 0 ELSE sum(weight) END,
           sum(weight * (state NOT IN ('queued', 'running'))::int), coalesce(max(token), 0)
    FROM unnest(changes) GROUP BY campaign_id, target
    ON CONFLICT (campaign_id, target, backend) DO UPDATE SET
        queued = own.queued + excluded.queued, running = own.running + excluded.running,
        done = own.done + excluded.done, unsupported = own.unsupported + excluded.unsupported,
        failed = own.failed + excluded.failed, weight = own.weight + excluded.weight,
        ended_weight = own.ended_weight + excluded.ended_weight,
        last_token = greatest(own.last_token, excluded.last_token),
        changed_at = CASE WHEN (excluded.queued, excluded.running) = (0, 0) THEN own.changed_at ELSE now() END;
    INSERT INTO workloads AS own (campaign_id, target, octave, jobs, weight, ended, ended_weight, ended_s)
    SELECT campaign_id, target, octave, sum(jobs), CASE WHEN sum(jobs) = 0 THEN 0 ELSE sum(weight) END,
           sum(jobs * over), sum(weight * over), coalesce(sum(seconds), 0)
    FROM unnest(changes), LATERAL (SELECT (state NOT IN ('queued', 'running'))::int AS over) AS kind
    GROUP BY campaign_id, target, octave HAVING sum(jobs) <> 0 OR sum(jobs * over) <> 0
    ON CONFLICT (campaign_id, target, octave, backend) DO UPDATE SET
        jobs = own.jobs + excluded.jobs, weight = own.weight + excluded.weight, ended = own.ended + excluded.ended,
        ended_weight = own.ended_weight + excluded.ended_weight, ended_s = own.ended_s + excluded.ended_s;
    IF EXISTS (SELECT FROM unnest(changes) WHERE state = 'queued' AND jobs > 0) THEN
        NOTIFY shoal_work;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION tally_jobs() RETURNS trigger LANGUAGE plpgsql SET search_path = shoal AS $$
DECLARE
    changes job_change[] := ARRAY(
        SELECT (campaign_id, target, state, count(*), sum(cost + 1), sum(date_part('epoch', ended_at - started_at)),
                max(token), octave(cost))::job_change
        FROM after GROUP BY campaign_id, target, state, octave(cost));
BEGIN
    IF TG_OP = 'UPDATE' THEN
        changes := changes || ARRAY(
            SELECT (campaign_id, target, state, -count(*), -sum(cost + 1),
                    -sum(date_part('epoch', ended_at - started_at)), NULL, octave(cost))::job_change
            FROM before GROUP BY campaign_id, target, state, octave(cost));
    END IF;
    IF changes <> '{}' THEN
        PERFORM tally(changes);
    END IF;
    RETURN NULL;
END
$$;

-- A job takes a fixed time to compile, and a time that grows with its cost to measure. So its share of a campaign is
-- half its share of the count and half its share of the weight. Running jobs count as far as their searches have come.
CREATE FUNCTION progress(jobs double precision, total double precision, weight double precision, whole double precision)
RETURNS double precision LANGUAGE sql IMMUTABLE
RETURN CASE WHEN jobs >= total THEN 1 ELSE least(1, (jobs / total + weight / whole) / 2) END;

CREATE VIEW advances AS
SELECT totals.*, coalesce(begun, 0) AS begun, coalesce(begun_weight, 0) AS begun_weight
FROM totals LEFT JOIN (SELECT campaign_id, target, sum(progress) AS begun, sum(progress * (cost + 1)) AS begun_weight
                       FROM jobs WHERE state = 'running' GROUP BY campaign_id, target) AS under_way
USING (campaign_id, target);

-- The seconds that one device would need for a target's remaining jobs; NULL until something has been timed.
--
-- A job's time is taken for a power of its weight, from 0 to 1. That is fitted to the octaves, of which none counts for
-- more than 8 jobs, and is a half while they say little. Each octave then goes by its own jobs, with the curve as one more.
CREATE FUNCTION seconds_left(campaign bigint, wanted text) RETURNS double precision LANGUAGE plpgsql STABLE
SET search_path = shoal AS $$
BEGIN
    RETURN (
    WITH part AS (
        SELECT octave, jobs, weight, ended::float8 AS timed, ended_weight AS timed_weight, ended_s AS seconds
        FROM workloads WHERE (campaign_id, target) = (campaign, wanted)
        UNION ALL
        SELECT octave(cost), 0, 0, progress, progress * (cost + 1), date_part('epoch', now() - started_at)
        FROM (SELECT * FROM jobs WHERE state = 'running' OFFSET 0) AS running
        WHERE (campaign_id, target) = (campaign, wanted) AND progress > 0
    ), octave AS (
        SELECT greatest(sum(jobs) - sum(timed), 0) AS open, sum(timed) AS timed, greatest(sum(seconds), 0) AS seconds,
               sum(timed) / (1 + sum(timed) / 8) AS say,
               greatest((sum(weight) - sum(timed_weight)) / nullif(sum(jobs) - sum(timed), 0), 2 ^ octave) AS open_weight,
               greatest(sum(timed_weight) / nullif(sum(timed), 0), 2 ^ octave) AS timed_weight
        FROM part GROUP BY octave
    ), point AS (
        SELECT say, ln(timed_weight) AS x, ln(greatest(seconds / timed, 1e-3)) AS y FROM octave WHERE timed > 0
    ), fit AS (
        SELECT greatest(0, least(1, (sum(say * x * y) - sum(say * x) * sum(say * y) / sum(say) + 0.5) /
                                    (sum(say * x * x) - sum(say * x) ^ 2 / sum(say) + 1))) AS power
        FROM point
    ), curve AS (
        SELECT power, sum(say * seconds / timed / timed_weight ^ power) / sum(say) AS scale
        FROM fit, octave WHERE timed > 0 GROUP BY power
    )
    SELECT sum(open * open_weight ^ power * (seconds / timed_weight ^ power + scale) / (timed + 1)) FROM curve, octave);
END
$$;

-- How far a campaign had come. They begin a second apart, and each gap is a hundredth longer than the last.
CREATE TABLE milestones (
    campaign_id bigint NOT NULL, -- a foreign key would make a coordinator wait while a campaign is deleted
    number integer NOT NULL,
    at timestamptz NOT NULL,
    progress double precision NOT NULL,
    jobs bigint NOT NULL, -- that had ended
    trials bigint NOT NULL,
    PRIMARY KEY (campaign_id, number)
);

-- Each done job's fastest solver. `default_ms` is the fastest of all its solvers' defaults.
CREATE TABLE standings (
    campaign_id bigint NOT NULL,
    arrival bigint GENERATED ALWAYS AS IDENTITY, -- breaks ties
    occurrences bigint NOT NULL,
    time_ms double precision NOT NULL,
    default_ms double precision,
    total_ms double precision NOT NULL GENERATED ALWAYS AS (time_ms * occurrences) STORED,
    speedup double precision GENERATED ALWAYS AS (default_ms / time_ms) STORED,
    key text COLLATE "C" NOT NULL,
    target text COLLATE "C" NOT NULL,
    solver text COLLATE "C" NOT NULL
);
CREATE INDEX standings_by_total ON standings (campaign_id, total_ms DESC, arrival);

-- The same for any source, from all of its entries.
CREATE VIEW source_standings AS
SELECT *, time_ms * occurrences AS total_ms, default_ms / time_ms AS speedup FROM (
    SELECT DISTINCT ON (source_id, target, key) source_id, target, key, solver, greatest(occurrences, 1) AS occurrences,
           time_ms::text::float8, (min(default_ms) FILTER (WHERE default_ms > 0) OVER problem)::text::float8 AS default_ms
    FROM source_entries WHERE time_ms > 0 WINDOW problem AS (PARTITION BY source_id, target, key)
    ORDER BY source_id, target, key, source_entries.time_ms, solver) AS fastest;

CREATE FUNCTION speedup_edges() RETURNS double precision[] LANGUAGE sql IMMUTABLE
RETURN '{1, 1.05, 1.1, 1.2, 1.3, 1.5, 1.75, 2, 2.5, 3, 4, 6, 10}'::double precision[];

CREATE FUNCTION speedup_bin(speedup double precision) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN greatest(1, width_bucket(speedup, speedup_edges()));

-- Sums over the standings that have a speed-up, with a row for each backend as in `tallies`. Times are by occurrences.
CREATE TABLE gains (
    campaign_id bigint NOT NULL,
    target text NOT NULL,
    bin integer NOT NULL,
    backend integer NOT NULL DEFAULT pg_backend_pid(),
    problems bigint NOT NULL,
    time_ms double precision NOT NULL,
    default_ms double precision NOT NULL,
    PRIMARY KEY (campaign_id, target, bin, backend),
    FOREIGN KEY (campaign_id, target) REFERENCES pins ON DELETE CASCADE
) WITH (fillfactor = 50);

CREATE FUNCTION tally_gains() RETURNS trigger LANGUAGE plpgsql SET search_path = shoal AS $$
BEGIN
    INSERT INTO gains AS own (campaign_id, target, bin, problems, time_ms, default_ms)
    SELECT campaign_id, target, speedup_bin(speedup), count(*), sum(total_ms), sum(default_ms * occurrences)
    FROM after WHERE speedup IS NOT NULL GROUP BY 1, 2, 3
    ON CONFLICT (campaign_id, target, bin, backend) DO UPDATE SET
        problems = own.problems + excluded.problems, time_ms = own.time_ms + excluded.time_ms,
        default_ms = own.default_ms + excluded.default_ms;
    RETURN NULL;
END
$$;
CREATE TRIGGER tally_gains AFTER INSERT ON standings REFERENCING NEW TABLE AS after EXECUTE FUNCTION tally_gains();

-- What a failure has in common with others of its kind. That is a compiler's first error, or else the first line, with
-- no place, path or number in it.
CREATE FUNCTION cause_of(outcome text, message text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN message ~* 'too much shared|out of shared memory|(shared|local) memory[^\n]*exceed|exceed[^\n]*shared memory'
            THEN 'out of shared memory'
        WHEN message ~* 'out.?of.?resources|too many resources|ran out of registers' THEN 'out of registers or threads'
        WHEN message ~* 'out.?of.?memory|MiB free' THEN 'out of memory'
        WHEN message ~ '\d+ of \d+ elements are wrong'
            THEN CASE WHEN message ~ 'left unwritten' THEN 'output left unwritten' ELSE 'wrong values in the output' END
        ELSE coalesce(nullif(left(btrim(regexp_replace(regexp_replace(
            coalesce(CASE WHEN outcome = 'compile_error' THEN substring(message FROM '(?i)\m(?:error|fatal) *: *([^\n]+)') END,
                     substring(message FROM '[^\n]*\S')),
            '(?<![\w.])/[^\s:''"]+', 'PATH', 'g'), '\m(0x[0-9a-fA-F]+|\d+(\.\d+)?(e[-+]?\d+)?)\M', 'N', 'g')), 160), ''),
            replace(outcome, '_', ' '))
    END
$$;

-- Failed trials, with the latest as an example, and a row for each backend. One that was too slow has not failed.
CREATE TABLE causes (
    campaign_id bigint NOT NULL,
    target text NOT NULL,
    solver text NOT NULL,
    outcome text NOT NULL,
    cause text NOT NULL,
    backend integer NOT NULL DEFAULT pg_backend_pid(),
    trials bigint NOT NULL,
    last_at timestamptz NOT NULL,
    problem_id bigint NOT NULL,
    agent_id uuid NOT NULL,
    config text NOT NULL,
    message text NOT NULL,
    PRIMARY KEY (campaign_id, target, solver, outcome, cause, backend),
    FOREIGN KEY (campaign_id, target) REFERENCES pins ON DELETE CASCADE
) WITH (fillfactor = 50);

-- The transaction holds the rows of these agents already.
CREATE FUNCTION tally_failures(failures trials[]) RETURNS void LANGUAGE plpgsql SET search_path = shoal AS $$
BEGIN
    INSERT INTO causes AS own (campaign_id, target, solver, outcome, cause, trials, last_at, problem_id, agent_id,
                               config, message)
    SELECT DISTINCT ON (campaign_id, target, solver, outcome, cause) campaign_id, target, solver, outcome, cause,
           count(*) OVER (PARTITION BY campaign_id, target, solver, outcome, cause), coalesce(ended_at, now()),
           problem_id, agent_id, config, message
    FROM (SELECT job_id, token, number, agent_id, left(solver, 200) AS solver, config, outcome, message,
                 cause_of(outcome, message) AS cause FROM unnest(failures) OFFSET 0) AS failure,
         LATERAL (SELECT campaign_id, target, problem_id, ended_at FROM jobs WHERE id = job_id LIMIT 1) AS job
    ORDER BY campaign_id, target, solver, outcome, cause, token DESC, number DESC
    ON CONFLICT (campaign_id, target, solver, outcome, cause, backend) DO UPDATE SET
        trials = own.trials + excluded.trials, last_at = excluded.last_at, problem_id = excluded.problem_id,
        agent_id = excluded.agent_id, config = excluded.config, message = excluded.message;
    UPDATE agents SET failed_trials = failed_trials + count
    FROM (SELECT agent_id, count(*) FROM unnest(failures) GROUP BY agent_id) AS failed WHERE id = agent_id;
END
$$;

-- A failure is never amended, so each one among the changed trials is new.
CREATE OR REPLACE FUNCTION tally_trials() RETURNS trigger LANGUAGE plpgsql SET search_path = shoal AS $$
DECLARE
    failures trials[] := ARRAY(SELECT after::trials FROM after WHERE outcome NOT IN ('ok', 'too_slow'));
BEGIN
    INSERT INTO tallies AS own (campaign_id, target, trials, failed_trials)
    SELECT campaign_id, target, sum(trials) * (TG_OP = 'INSERT')::int, sum(failed)
    FROM (SELECT job_id, count(*) AS trials, count(*) FILTER (WHERE outcome NOT IN ('ok', 'too_slow')) AS failed
          FROM after GROUP BY job_id) AS counted,
         LATERAL (SELECT campaign_id, target FROM jobs WHERE id = job_id LIMIT 1) AS job
    GROUP BY campaign_id, target
    ON CONFLICT (campaign_id, target, backend) DO UPDATE SET
        trials = own.trials + excluded.trials, failed_trials = own.failed_trials + excluded.failed_trials,
        changed_at = now();
    IF cardinality(failures) > 0 THEN
        PERFORM tally_failures(failures);
    END IF;
    RETURN NULL;
END
$$;
DROP FUNCTION tally_amended_trials CASCADE;
CREATE TRIGGER tally_changed_trials AFTER UPDATE ON trials REFERENCING NEW TABLE AS after
    EXECUTE FUNCTION tally_trials();

-- What was there before.
INSERT INTO standings (campaign_id, target, key, solver, occurrences, time_ms, default_ms)
SELECT source_id, target, key, solver, occurrences, time_ms, default_ms
FROM source_standings WHERE source_id IN (SELECT id FROM campaigns);
SELECT tally_failures(array_agg(trials)) FROM trials WHERE outcome NOT IN ('ok', 'too_slow')
GROUP BY job_id / 100 ORDER BY job_id / 100;
UPDATE tallies SET failed_trials = 0;
INSERT INTO tallies (campaign_id, target, failed_trials)
SELECT campaign_id, target, sum(trials) FROM causes GROUP BY campaign_id, target
ON CONFLICT (campaign_id, target, backend) DO UPDATE SET failed_trials = excluded.failed_trials;
INSERT INTO workloads (campaign_id, target, octave, jobs, weight, ended, ended_weight, ended_s)
SELECT campaign_id, target, octave(cost), count(*), sum(cost + 1), count(ended_at),
       sum((cost + 1) * (ended_at IS NOT NULL)::int), coalesce(sum(date_part('epoch', ended_at - started_at)), 0)
FROM jobs GROUP BY 1, 2, 3;
UPDATE tallies SET changed_at = latest.at
FROM (SELECT campaign_id, max(greatest(created_at, ended_at, advanced_at)) AS at
      FROM jobs JOIN sources ON sources.id = campaign_id GROUP BY campaign_id) AS latest
WHERE tallies.campaign_id = latest.campaign_id;
