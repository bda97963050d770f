-- Ranges and their intervals, releases, and the code objects of Shoal's own results.

CREATE TABLE ranges (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    campaign_id bigint NOT NULL,
    target text NOT NULL,
    text text NOT NULL, -- as core/range.h has it, with every point so far
    FOREIGN KEY (campaign_id, target) REFERENCES pins ON DELETE CASCADE
);
CREATE INDEX ranges_of_campaign ON ranges (campaign_id);

CREATE TABLE range_points (
    range_id bigint NOT NULL REFERENCES ranges ON DELETE CASCADE,
    job_id bigint NOT NULL,
    PRIMARY KEY (range_id, job_id)
);
CREATE INDEX range_points_of_job ON range_points (job_id);

-- The last three columns are those of struct perfdb_interval.
CREATE TABLE intervals (
    source_id bigint NOT NULL REFERENCES sources ON DELETE CASCADE,
    target text NOT NULL,
    range text COLLATE "C" NOT NULL,
    sizes text NOT NULL,
    key text COLLATE "C" NOT NULL,
    PRIMARY KEY (source_id, target, range, sizes)
);

-- A release holds measured results in source_results, and copies of imported ones under a row of `imports` for each of
-- its targets. Its row here is written last, and freezes all of that.
CREATE TABLE releases (
    id bigint PRIMARY KEY REFERENCES sources,
    made_from json NOT NULL -- [{name, kind, role}], since those sources may be deleted
);

-- What the campaigns behind a release tried, as source_pins and source_attempts had it then. They are copies,
-- since such a campaign may be retried or deleted.
CREATE TABLE release_pins (
    source_id bigint NOT NULL REFERENCES sources,
    target text NOT NULL,
    campaign_id bigint NOT NULL,
    pin jsonb NOT NULL,
    PRIMARY KEY (source_id, target, campaign_id)
);

CREATE TABLE release_attempts (
    source_id bigint NOT NULL REFERENCES sources,
    target text NOT NULL,
    campaign_id bigint NOT NULL,
    problem_id bigint NOT NULL,
    state text NOT NULL,
    message text,
    failures text
);
CREATE INDEX release_attempts_of_source ON release_attempts (source_id, target);

ALTER TABLE source_results ADD occurrences bigint; -- a release's. A campaign's are in its jobs

CREATE OR REPLACE VIEW source_entries AS
SELECT source_results.source_id, results.target, problems.key, solver, solver_version, config,
       coalesce(algorithm, '') AS algorithm, compiler, model, workspace::numeric(20),
       coalesce(source_results.occurrences, jobs.occurrences) AS occurrences, time_ms::real,
       default_ms::real, spread::real, algorithm IS NOT NULL AS miopen, deterministic, results.disturbed,
       cache_mode = 'cold' AS cold, verified
FROM source_results
JOIN results ON results.id = source_results.result_id
JOIN problems ON problems.id = results.problem_id
LEFT JOIN jobs ON (jobs.problem_id, jobs.target, jobs.campaign_id)
                = (results.problem_id, results.target, source_results.source_id)
JOIN agents ON agents.id = results.agent_id
UNION ALL
SELECT source_id, target, key, solver, solver_version, config, algorithm, compiler, model, workspace,
       occurrences, time_ms, default_ms, spread, miopen, deterministic, disturbed, cold, false
FROM imports JOIN imported_results ON import_id = imports.id;

-- The fastest of Shoal's own results for each problem, as a file orders them.
CREATE VIEW source_winners AS
SELECT DISTINCT ON (source_id, target, problem_id) source_id, target, problem_id, result_id
FROM source_results JOIN results ON results.id = result_id WHERE algorithm IS NULL
ORDER BY source_id, target, problem_id, time_ms::real, solver COLLATE "C";

-- All of MIOpen's, and of Shoal's own the winners'. Two compilations of one kernel can differ in their bytes, and then
-- the newest result's counts.
CREATE OR REPLACE VIEW source_kernels AS
SELECT source_id, target, name, arguments, hash, uncompressed_size, blob
FROM imports JOIN imported_kernels ON import_id = imports.id
UNION ALL
SELECT source_id, target, name, arguments, hash, uncompressed_size, blob
FROM (SELECT DISTINCT ON (source_id, target, name, arguments) source_id, target, digest
      FROM (SELECT source_id, target, result_id FROM source_results JOIN results ON results.id = result_id
            WHERE algorithm IS NOT NULL
            UNION ALL SELECT source_id, target, result_id FROM source_winners) AS wanted
      JOIN result_kernels USING (result_id) JOIN kernels USING (digest)
      ORDER BY source_id, target, name, arguments, result_id DESC) AS newest
JOIN kernels USING (digest);

-- The last trial of each config, in a campaign's own jobs and in those that measured a source's results.
CREATE VIEW source_trials AS
SELECT source_id, target, problem_id, solver, config, outcome IN ('ok', 'too_slow') AS passed, outcome, message
FROM (SELECT campaign_id AS source_id, id AS job_id, target, problem_id FROM jobs
      UNION SELECT source_id, job_id, target, problem_id FROM source_results JOIN results ON results.id = result_id)
     AS behind
JOIN trials USING (job_id)
WHERE NOT EXISTS (SELECT FROM trials AS later
                  WHERE (later.job_id, later.solver, later.config) = (trials.job_id, trials.solver, trials.config)
                    AND (later.token, later.number) > (trials.token, trials.number));

CREATE VIEW source_pins AS
SELECT campaign_id AS source_id, target, campaign_id,
       jsonb_build_object('miopen', engine = 'miopen', 'compiler', compiler, 'solvers', pins.solvers,
                          'asked', coalesce(miopen_solvers, campaigns.solvers)) AS pin
FROM pins JOIN campaigns ON campaigns.id = campaign_id
UNION ALL
SELECT source_id, target, campaign_id, pin FROM release_pins;

-- Each job that has ended. `failures` is a newline, and then a line "SOLVER CONFIG" for each config that failed last.
CREATE FUNCTION source_attempts(source bigint, wanted text) RETURNS SETOF release_attempts
LANGUAGE sql STABLE SET search_path = shoal AS $$
SELECT source, wanted, campaign_id, problem_id, state, message, failures
FROM jobs LEFT JOIN (SELECT problem_id, E'\n' || string_agg(solver || ' ' || config || E'\n', '') AS failures
                     FROM source_trials WHERE source_id = source AND target = wanted AND NOT passed
                     GROUP BY problem_id) AS failed USING (problem_id)
WHERE campaign_id = source AND target = wanted AND ended_at IS NOT NULL
UNION ALL
SELECT * FROM release_attempts WHERE source_id = source AND target = wanted
$$;

-- Fails if the statement's rows, named `changed`, are a release's. The argument is a query for their sources.
CREATE FUNCTION keep_releases() RETURNS trigger LANGUAGE plpgsql SET search_path = shoal AS $$
DECLARE
    release text;
BEGIN
    IF EXISTS (SELECT FROM releases) THEN
        EXECUTE format('SELECT name FROM releases JOIN sources USING (id) WHERE id IN (%s) LIMIT 1', TG_ARGV[0])
        INTO release;
    END IF;
    IF release IS NOT NULL THEN
        RAISE restrict_violation USING MESSAGE = format('release %s is immutable', release);
    END IF;
    RETURN NULL;
END
$$;

-- The same for a row that is about to change, as $1. It costs nothing for the columns that a fleet updates.
CREATE FUNCTION keep_release_row() RETURNS trigger LANGUAGE plpgsql SET search_path = shoal AS $$
DECLARE
    release text;
BEGIN
    EXECUTE format('SELECT name FROM releases JOIN sources USING (id) WHERE id IN (%s) LIMIT 1', TG_ARGV[0])
    INTO release USING OLD;
    IF release IS NOT NULL THEN
        RAISE restrict_violation USING MESSAGE = format('release %s is immutable', release);
    END IF;
    RETURN coalesce(NEW, OLD);
END
$$;

-- A campaign's results come by the thousand each second, so their check is planned once.
CREATE FUNCTION keep_releases_closed() RETURNS trigger LANGUAGE plpgsql SET search_path = shoal AS $$
BEGIN
    IF EXISTS (SELECT FROM changed WHERE source_id IN (SELECT id FROM releases)) THEN
        RAISE restrict_violation USING MESSAGE = 'a release is immutable';
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER keep_releases_closed AFTER INSERT ON source_results REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION keep_releases_closed();

DO $$
DECLARE
    of_result constant text := 'SELECT source_id FROM source_results JOIN results ON results.id = result_id WHERE ';
    guarded record;
    event text[];
BEGIN
    FOR guarded IN SELECT * FROM (VALUES
        ('source_results', 'SELECT source_id FROM changed', false),
        ('kernels', 'SELECT source_id FROM changed JOIN result_kernels USING (digest)'
                    ' JOIN source_results USING (result_id)', false),
        ('intervals', 'SELECT source_id FROM changed', true),
        ('release_pins', 'SELECT source_id FROM changed', true),
        ('release_attempts', 'SELECT source_id FROM changed', true),
        ('imported_results', 'SELECT source_id FROM imports WHERE id IN (SELECT import_id FROM changed)', true),
        ('imported_kernels', 'SELECT source_id FROM imports WHERE id IN (SELECT import_id FROM changed)', true),
        ('imports', 'SELECT source_id FROM changed', true)) AS guards (name, sources, inserts)
    LOOP
        FOREACH event SLICE 1 IN ARRAY ARRAY[['INSERT', 'NEW'], ['UPDATE', 'NEW'], ['UPDATE', 'OLD'], ['DELETE', 'OLD']]
        LOOP
            CONTINUE WHEN event[1] = 'INSERT' AND NOT guarded.inserts;
            EXECUTE format('CREATE TRIGGER %I AFTER %s ON %I REFERENCING %s TABLE AS changed'
                           ' EXECUTE FUNCTION keep_releases(%L)', lower(format('keep_releases_%s_%s', event[1], event[2])),
                           event[1], guarded.name, event[2], guarded.sources);
        END LOOP;
    END LOOP;
    -- A foreign key keeps a release's results from being deleted.
    FOR guarded IN SELECT * FROM (VALUES
        ('releases', 'UPDATE OR DELETE', 'SELECT ($1).id'),
        ('sources', 'UPDATE OR DELETE', 'SELECT ($1).id'),
        ('results', 'UPDATE', of_result || 'result_id = ($1).id'),
        ('problems', 'UPDATE OR DELETE', of_result || 'problem_id = ($1).id'),
        ('agents', 'UPDATE OF id, compiler, model OR DELETE', of_result || 'agent_id = ($1).id'))
        AS guards (name, events, sources)
    LOOP
        EXECUTE format('CREATE TRIGGER keep_release_row BEFORE %s ON %I FOR EACH ROW'
                       ' EXECUTE FUNCTION keep_release_row(%L)', guarded.events, guarded.name, guarded.sources);
    END LOOP;
    FOR guarded IN SELECT unnest(ARRAY['releases', 'sources', 'source_results', 'results', 'problems', 'agents', 'kernels',
                                       'intervals', 'imports', 'imported_results', 'imported_kernels', 'release_pins',
                                       'release_attempts']) AS name
    LOOP
        EXECUTE format('CREATE TRIGGER keep_releases_whole BEFORE TRUNCATE ON %I'
                       ' EXECUTE FUNCTION keep_releases(%L)', guarded.name, 'SELECT id FROM releases');
    END LOOP;
END
$$;
