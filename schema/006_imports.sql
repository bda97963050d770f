-- Imports, and one form for all that can be exported.

ALTER TABLE sources DROP CONSTRAINT sources_kind_check, ADD CHECK (kind IN ('campaign', 'import', 'release'));

ALTER TABLE results ADD algorithm text; -- as MIOpen's find-db names it. NULL exactly for Shoal's own solvers

CREATE TABLE imports (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source_id bigint NOT NULL REFERENCES sources ON DELETE CASCADE,
    target text NOT NULL,
    opencl boolean NOT NULL,
    digest text NOT NULL, -- of its contents: it tells a repeated import from a clash of names
    UNIQUE (source_id, target)
);

-- These are apart from `results`, which are what Shoal has measured: they have no job, no agent and perhaps no time,
-- and a key may be a perf key, or describe no problem. A foreign key would cost a query for each row.
CREATE TABLE imported_results (
    import_id bigint NOT NULL,
    key text COLLATE "C" NOT NULL,
    solver text NOT NULL,
    solver_version text NOT NULL,
    config text NOT NULL,
    algorithm text NOT NULL,
    compiler text NOT NULL,
    model text NOT NULL,
    workspace numeric(20) NOT NULL CHECK (workspace >= 0),
    occurrences bigint NOT NULL,
    time_ms real NOT NULL, -- as the file had it. It was not measured unless it is above 0
    default_ms real,
    spread real,
    miopen boolean NOT NULL,
    deterministic boolean NOT NULL,
    disturbed boolean NOT NULL,
    cold boolean NOT NULL
);
CREATE INDEX imported_results_of_key ON imported_results (import_id, key);

CREATE TABLE imported_kernels (
    import_id bigint NOT NULL REFERENCES imports ON DELETE CASCADE,
    name text NOT NULL,
    arguments text NOT NULL,
    hash text NOT NULL,
    uncompressed_size bigint NOT NULL,
    blob bytea NOT NULL
);
CREATE INDEX imported_kernels_of_import ON imported_kernels (import_id);

CREATE VIEW source_targets AS
SELECT campaign_id AS source_id, target, false AS opencl FROM pins
UNION ALL
SELECT source_id, target, opencl FROM imports;

-- The columns are those of struct perfdb_entry.
CREATE VIEW source_entries AS
SELECT source_results.source_id, results.target, problems.key, solver, solver_version, config,
       coalesce(algorithm, '') AS algorithm, compiler, model, workspace::numeric(20), occurrences, time_ms::real,
       default_ms::real, spread::real, algorithm IS NOT NULL AS miopen, deterministic, results.disturbed,
       cache_mode = 'cold' AS cold, verified
FROM source_results
JOIN results ON results.id = source_results.result_id
JOIN problems ON problems.id = results.problem_id
JOIN jobs ON (jobs.problem_id, jobs.target, jobs.campaign_id)
           = (results.problem_id, results.target, source_results.source_id)
JOIN agents ON agents.id = results.agent_id
UNION ALL
SELECT source_id, target, key, solver, solver_version, config, algorithm, compiler, model, workspace,
       occurrences, time_ms, default_ms, spread, miopen, deterministic, disturbed, cold, false
FROM imports JOIN imported_results ON import_id = imports.id;

-- The columns are those of struct perfdb_kernel.
CREATE VIEW source_kernels AS
SELECT source_id, target, name, arguments, hash, uncompressed_size, blob
FROM imports JOIN imported_kernels ON import_id = imports.id;
