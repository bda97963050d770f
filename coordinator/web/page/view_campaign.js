/* One campaign: when it ends, whether it is stuck, what failed and what was gained. */
"use strict";

/**
 * @param {string} name of the source
 * @returns {TableLayout<TunedProblem>}
 */
function problemsLayout(name) {
    return {
        id: "problems", title: "Costliest problems", size: 10, identity: row => [row.key, row.target],
        note: "By the best time, multiplied by the problem's count in the list", empty: "No problem has a result.",
        columns: [
            {heading: "Problem", sort: "key", cell: row => problemLink(name, row)},
            {heading: "Target", sort: "target", kind: "minor", cell: row => row.target},
            {heading: "Solver", sort: "solver", kind: "minor", cell: row => row.solver},
            {heading: "Count", sort: "-occurrences", kind: "number minor", cell: row => countText(row.occurrences)},
            {heading: "Default ms", sort: "-default_ms", kind: "number minor", cell: row => figureText(row.default_ms)},
            {heading: "Best ms", sort: "-time_ms", kind: "number minor", cell: row => figureText(row.time_ms)},
            {heading: "Speed-up", sort: "-speedup", kind: "number", cell: row => speedupText(row.speedup)},
            {heading: "Total ms", sort: "-total_ms", kind: "number", cell: row => figureText(row.total_ms)},
        ],
    };
}

/**
 * @param {string} name of the campaign
 * @param {Failure} failure
 */
function failureDetails(name, failure) {
    const summary = element("summary", {}, element("strong", {}, counted(failure.trials, "trial")),
                            `: ${failure.cause}, solver ${failure.solver}`);
    return element("details", {}, summary, element("div.example", {"data-hold": true}, facts([
        ["Latest on", problemLink(name, failure)],
        ["Agent", failure.agent],
        ["Config", code(failure.config)],
        ["Message", failure.message && element("pre.message", {tabindex: 0}, failure.message)],
        ["Reproduce", failure.command && copyable(failure.command, "the command")],
    ])));
}

/**
 * @param {string} name of the campaign
 * @returns {TableLayout<Failure>}
 */
function failuresLayout(name) {
    return {
        id: "failures", title: "Failures by cause", size: 10, empty: "No trial has failed.",
        note: "Open one for an example, its message, and the command that runs it again",
        identity: row => [row.cause, row.outcome, row.solver, row.target],
        columns: [
            {heading: "Trials and cause", sort: "-trials", kind: "text broad", cell: row => failureDetails(name, row)},
            {heading: "Outcome", sort: "outcome", kind: "minor", cell: row => badge(row.outcome)},
            {heading: "Target", sort: "target", kind: "minor", cell: row => row.target},
            {heading: "Latest", sort: "-last_at", kind: "number minor", cell: row => timeText(row.last_at)},
        ],
    };
}

/**
 * @param {string} name of the campaign
 * @returns {TableLayout<Unsolved>}
 */
function unsolvedLayout(name) {
    return {
        id: "unsolved", title: "Jobs without a result", size: 10, identity: row => [row.key, row.target],
        empty: "Every job that has ended has a result.",
        columns: [
            {heading: "Problem", cell: row => problemLink(name, row)},
            {heading: "Target", sort: "target", kind: "minor", cell: row => row.target},
            {heading: "State", sort: "state", cell: row => badge(row.state)},
            {heading: "Why", sort: "message", kind: "text prose", cell: row => row.message ?? UNKNOWN},
        ],
    };
}

/** @param {Campaign} campaign */
function targetsCard(campaign) {
    const going = !hasEnded(campaign);
    /** @param {TargetStatus} row */
    const left = row => row.queued + row.running > 0 ? row.eta_s : null;
    /** @type {Column<TargetStatus>[]} */
    const outlook = [
        {heading: "Time left", kind: "number", cell: row => durationText(left(row))},
        {heading: "Devices", kind: "number", hint: "Those that may take its jobs",
         cell: row => [countText(row.agents), row.quarantined > 0 && aside(`${row.quarantined} quarantined`)]},
    ];
    return card({title: "Targets", id: "targets"}, grid({
        title: "Targets", identity: row => [row.target],
        tone: row => isStuck(campaign, row) ? "warning" : null,
        columns: [
            {heading: "Target", cell: row => row.target},
            {heading: "Progress", cell: row => gauge(row.progress)},
            {heading: "Jobs", kind: "number minor", cell: row => `${countText(row.ended)} of ${countText(row.total)}`},
            ...going ? outlook : [],
            {heading: "Speed-up", kind: "number", cell: row => speedupText(row.speedup)},
            {heading: "Compiler", kind: "text minor", cell: row => row.compiler ?? "not pinned yet"},
        ],
    }, campaign.targets));
}

/** @param {Campaign} campaign */
function settingsText(campaign) {
    return listText(
        `Submitted ${timeText(campaign.created_at)}`,
        campaign.engine === "miopen" ? "MIOpen engine" : `search ${campaign.search}`,
        campaign.budget != null && `${counted(campaign.budget, "trial")} a job`,
        campaign.time_limit_s != null && `${durationText(campaign.time_limit_s)} a job`,
        campaign.max_workspace != null && `workspace up to ${bytesText(campaign.max_workspace)}`,
        campaign.deterministic && "deterministic", `${campaign.cache_mode} cache`,
        campaign.priority !== 0 && `priority ${campaign.priority}`, campaign.base && `base ${campaign.base}`);
}

/**
 * All of the view below its heading, which a report shows too.
 * @param {Route} route
 * @param {Campaign} campaign
 * @param {Findings} findings
 */
function campaignContent(route, campaign, {name, progress, speedups, problems, failures, unsolved}) {
    const notices = campaign.targets.map(target => {
        const waiting = `${counted(target.queued, "job")} on ${target.target} ${target.queued > 1 ? "wait" : "waits"}`;
        return target.obstacle &&
               notice(isStuck(campaign, target) ? "warning" : "quiet", `${waiting}: ${target.obstacle}.`);
    });
    return [
        tiles(endTile(campaign, progress), activityTile(campaign), failuresTile(campaign), gainTile(campaign.speedup)),
        notices,
        pair(progressCard(campaign, progress), speedupsCard(speedups)),
        campaign.targets.length > 0 && targetsCard(campaign),
        campaign.failed_trials > 0 && tableCard(route, failuresLayout(name), failures),
        campaign.jobs.failed + campaign.jobs.unsupported > 0 && tableCard(route, unsolvedLayout(name), unsolved),
        tableCard(route, problemsLayout(name), problems),
    ];
}

/**
 * @param {Route} route
 * @param {Get} get
 * @param {string} name
 * @returns {Promise<View>}
 */
async function campaignView(route, get, name) {
    /** @type {Campaign} */
    const campaign = await get(["campaigns", name]);
    const {state, jobs, failed_trials: failed} = campaign;
    // The slow parts do not lag behind the first result, the first failure or the end.
    const stage = [state, jobs.done > 0, failed > 0, jobs.failed > 0].join();
    /** @param {TableLayout<any>} layout */
    const table = (layout, wanted = true) =>
        wanted ? get(["campaigns", name, layout.id], tableQuery(route, layout), stage) : {total: 0, rows: []};
    const [progress, speedups, problems, failures, unsolved] = await Promise.all([
        get(["campaigns", name, "progress"], {}, stage), get(["campaigns", name, "speedups"], {}, stage),
        table(problemsLayout(name)), table(failuresLayout(name), failed > 0),
        table(unsolvedLayout(name), jobs.failed + jobs.unsupported > 0),
    ]);
    return {title: name, settled: hasEnded(campaign), content: [
        pageHeading(name, {above: link("#/campaigns", "Campaigns"), beside: badge(campaign.state),
                           below: settingsText(campaign)}),
        campaignContent(route, campaign, {name, progress, speedups, problems, failures, unsolved}),
    ]};
}
