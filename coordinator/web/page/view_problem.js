/* One problem of a source, on one of its targets. */
"use strict";

/**
 * An import or a release has no jobs: `shoal show` gives only its results.
 * @param {Problem | Result[]} shown
 * @returns {Problem}
 */
function asProblem(shown) {
    if (!Array.isArray(shown))
        return shown;
    const jobs = [...new Set(shown.map(result => result.target))].map(target =>
        ({target, state: "done", results: shown.filter(result => result.target === target), trials: [], reasons: []}));
    return {key: shown[0].key, jobs};
}

/** @param {Maybe<string>} config */
function configText(config) {
    return config && element("code.config", {}, config.split(/(?<=,)/).map(item => [item, element("wbr")]));
}

/**
 * @param {Problem} problem
 * @param {Result} result
 */
function teraflopsText({flop}, {time_ms: ms}) {
    return figureText(flop && ms ? flop / ms / 1e9 : null, 3);
}

/**
 * @param {Problem} problem
 * @param {Job} job
 */
function resultsCard(problem, job) {
    const reasons = job.reasons.length > 0 && element("details.reasons", {},
        element("summary", {}, `${counted(job.reasons.length, "solver")} without a result`),
        facts(job.reasons.map(({solver, reason}) => [solver, reason])));
    return card({title: "Results", id: "results"}, job.results.length === 0 ? emptyState("There is none.") : grid({
        title: "Results", identity: row => [row.solver],
        columns: [
            {heading: "Solver", cell: row => [element("span.name", {}, row.solver), " ",
                                              row.best && badge("best", "good"),
                                              row.disturbed && badge("disturbed", "warning")]},
            {heading: "Best ms", kind: "number", cell: row => figureText(row.time_ms)},
            {heading: "Default ms", kind: "number minor", cell: row => figureText(row.default_ms)},
            {heading: "Speed-up", kind: "number",
             cell: row => speedupText(row.default_ms && row.time_ms && row.default_ms / row.time_ms)},
            {heading: "TFLOP/s", kind: "number minor", cell: row => teraflopsText(problem, row)},
            {heading: "Spread", kind: "number minor", hint: "Of the final samples, as a share of the time",
             cell: row => row.spread == null ? UNKNOWN : `${(100 * row.spread).toFixed(1)}%`},
            {heading: "Workspace", kind: "number minor", cell: row => bytesText(row.workspace)},
            {heading: "Trials", kind: "number minor", cell: row => countText(row.trials)},
        ],
    }, job.results), reasons);
}

/**
 * @param {Result} result
 * @param {Content} tools
 */
function provenanceCard(result, tools) {
    const error = result.error == null ? "" : `, with an error of ${result.error.toExponential(1)}`;
    return card({title: "Provenance", id: "provenance", note: `Of the result of ${result.solver}`, tools}, facts([
        ["Config", configText(result.config)],
        ["Default config", configText(result.default_config)],
        ["Algorithm", result.algorithm],
        ["Verified", result.verified ? `yes${error}` : "no"],
        ["Deterministic", result.deterministic != null && (result.deterministic ? "yes" : "no")],
        ["Measured", listText(result.measured_at && timeText(result.measured_at),
                              result.cache_mode && `${result.cache_mode} cache`, result.reused && "by another campaign",
                              result.disturbed && "on a throttled or shared device")],
        ["Agent", result.agent],
        ["Device", listText(result.device, result.model)],
        ["Driver", result.driver],
        ["Compiler", result.compiler],
        ["Solver version", result.solver_version && code(result.solver_version)],
    ]));
}

/** @returns {TableLayout<Trial>} */
function trialsLayout() {
    return {
        id: "trials", title: "Trials", size: 10, identity: row => [row.number], empty: "There is none.",
        columns: [
            {heading: "Trial", sort: "number", kind: "number", cell: row => countText(row.number)},
            {heading: "Outcome", sort: "outcome", cell: row => badge(row.outcome)},
            {heading: "ms", sort: "time_ms", kind: "number", cell: row => figureText(row.time_ms)},
            {heading: "Solver", sort: "solver", cell: row => row.solver},
            {heading: "Config", sort: "config", kind: "text prose broad",
             cell: row => [configText(row.config), hasFailed(row) && row.message && element("details", {},
                 element("summary", {}, "Message"), element("pre.message", {tabindex: 0}, row.message))]},
        ],
    };
}

/** @param {Problem} problem */
function dimensionsCard({dimensions = {}}) {
    const items = Object.entries(dimensions).map(([name, size]) =>
        element("li", {}, `${name} `, element("strong", {}, countText(size))));
    return items.length > 0 && card({title: "Dimensions"}, element("ul.chips", {}, items));
}

/**
 * The job on the URL's target. Its trials are numbered through all its leases, as in the API's table of them.
 * @param {Route} route
 * @param {Problem} problem
 * @returns {Job}
 */
function chosenJob(route, {jobs}) {
    const job = jobs.find(({target}) => target === route.query.get("target")) ?? jobs[0];
    return {...job, trials: job.trials.map((trial, index) => ({...trial, number: index + 1}))};
}

/**
 * @param {Route} route
 * @param {string} name of the source
 * @param {Problem | Result[]} shown what `shoal show --json` gives
 * @param {Table<Trial>} trials
 * @returns {View}
 */
function problemContent(route, name, shown, trials) {
    const problem = asProblem(shown);
    const job = chosenJob(route, problem);
    const solvers = solversOf(job);
    const solver = solvers.find(item => item === route.query.get("solver")) ?? solvers[0];
    const result = job.results.find(item => item.solver === solver);
    const solverChoice = solvers.length > 1 && queryChoice("Solver", "solver", solver, solvers.map(s => [s, s]));
    const targets = problem.jobs.length > 1 && element("nav.tabs", {"aria-label": "Targets"}, problem.jobs.map(
        ({target}) => element("a", {href: routeUrl(route.path, {target}),
                                    "aria-current": target === job.target && "true"}, target)));
    const about = listText(problem.operator, job.target, problem.flop != null && `${figureText(problem.flop / 1e9, 3)} GFLOP`,
                           job.occurrences != null && `${counted(job.occurrences, "time")} in the list`);
    const tried = job.trials.length > 0;
    const charted = withEarlierWinners(job);

    return {title: problem.key, settled: !["queued", "running"].includes(job.state), content: [
        pageHeading(problem.key, {above: [!snapshot && link("#/campaigns", "Campaigns"), campaignLink(name)],
                                  beside: !Array.isArray(shown) && badge(job.state), below: about}),
        targets,
        job.message && notice(job.state === "failed" ? "bad" : "quiet", job.message),
        tried ? pair(solversChartCard(job), searchCard(charted)) : job.results.length > 0 && solversChartCard(job),
        resultsCard(problem, job),
        tried && parametersCard(charted, solver, solverChoice),
        result && provenanceCard(result, !tried && solverChoice),
        tried && tableCard(route, trialsLayout(), trials),
        dimensionsCard(problem),
    ]};
}

/**
 * @param {Route} route
 * @param {Get} get
 * @param {string} name of the campaign
 * @param {string} key
 */
async function problemView(route, get, name, key) {
    const path = ["campaigns", name, "problems", key];
    const problem = await get(path);
    const trials = await get([...path, "trials", chosenJob(route, problem).target], tableQuery(route, trialsLayout()));
    return problemContent(route, name, problem, trials);
}
