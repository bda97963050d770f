-- Campaigns that limit the workspace or ask for determinism, and results that say whether they are deterministic.

ALTER TABLE campaigns
    ADD max_workspace bigint CHECK (max_workspace >= 0), -- bytes; NULL is no limit
    ADD deterministic boolean NOT NULL DEFAULT false;

-- No earlier plan could be other than deterministic.
ALTER TABLE results
    ADD deterministic boolean NOT NULL DEFAULT true,
    -- The constraints of the campaign that measured it, and whether they kept any config out of its solver's space.
    ADD asked_workspace bigint,
    ADD asked_deterministic boolean NOT NULL DEFAULT false,
    ADD narrowed boolean NOT NULL DEFAULT false,
    ADD CONSTRAINT results_keep_to_constraints CHECK (
        workspace <= asked_workspace AND (deterministic OR NOT asked_deterministic));
ALTER TABLE results ALTER deterministic DROP DEFAULT;

-- Whether the first constraints allow every config that the second do.
CREATE FUNCTION allows_all(workspace bigint, deterministic boolean, other_workspace bigint, other_deterministic boolean)
RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (workspace IS NULL OR workspace >= other_workspace) IS TRUE AND (other_deterministic OR NOT deterministic);

-- Whether a result is of the very space that these constraints leave.
CREATE FUNCTION has_space(result results, workspace bigint, deterministic boolean)
RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN allows_all(workspace, deterministic, result.asked_workspace, result.asked_deterministic)
   AND (allows_all(result.asked_workspace, result.asked_deterministic, workspace, deterministic) OR NOT result.narrowed);

-- A job does not wait for a twin with tighter constraints, whose trials it may not use.
CREATE OR REPLACE VIEW awaited_twins AS
SELECT twin.problem_id, twin.target, ours.id AS campaign_id, agents.model
FROM jobs AS twin
JOIN agents ON agents.id = twin.agent_id
JOIN campaigns AS theirs ON theirs.id = twin.campaign_id
JOIN pins AS their_pin ON (their_pin.campaign_id, their_pin.target) = (twin.campaign_id, twin.target)
JOIN pins ON (pins.target, pins.compiler) = (their_pin.target, their_pin.compiler)
JOIN campaigns AS ours ON ours.id = pins.campaign_id AND ours.id <> theirs.id
WHERE twin.token IS NOT NULL AND twin.ended_at IS NULL AND NOT ours.afresh
  AND (theirs.priority >= ours.priority OR theirs.most_trials <= ours.most_trials)
  AND allows_all(theirs.max_workspace, theirs.deterministic, ours.max_workspace, ours.deterministic)
  AND EXISTS (SELECT FROM jsonb_each_text(pins.solvers) AS solver WHERE their_pin.solvers ->> solver.key = solver.value)
  AND NOT EXISTS (
      SELECT FROM results JOIN agents AS measurer ON measurer.id = results.agent_id
      WHERE (results.problem_id, results.target, measurer.compiler, measurer.model)
          = (twin.problem_id, twin.target, pins.compiler, agents.model)
        AND solver_version = pins.solvers ->> solver AND results.most_trials >= ours.most_trials
        AND has_space(results, ours.max_workspace, ours.deterministic) OFFSET 0);

CREATE OR REPLACE VIEW source_result_rows AS
SELECT source_results.source_id, results.problem_id, jobs.position,
       problems.key, results.target, results.solver, results.config, results.time_ms, results.default_ms,
       results.workspace, results.verified,
       row_number() OVER (PARTITION BY source_results.source_id, results.problem_id, results.target
                          ORDER BY results.time_ms, results.solver) = 1 AS best,
       results.default_config, results.error, results.trial_count AS trials, jobs.occurrences, problems.cost AS flop,
       results.solver_version, agents.name AS agent, agents.device, agents.model, agents.driver, agents.compiler,
       results.cache_mode, results.measured_at, results.job_id IS DISTINCT FROM jobs.id AS reused,
       results.deterministic
FROM source_results
JOIN results ON results.id = source_results.result_id
JOIN problems ON problems.id = results.problem_id
JOIN jobs ON (jobs.problem_id, jobs.target, jobs.campaign_id)
           = (results.problem_id, results.target, source_results.source_id)
JOIN agents ON agents.id = results.agent_id;
