/* The file that `shoal report` writes: one source, from the data inside the page. */
"use strict";

/**
 * Filters, sorts and pages as the API does.
 * @template {Record<string, any>} Row
 * @param {Route} route
 * @param {TableLayout<Row>} layout
 * @param {Maybe<{rows: Row[]}>} held
 * @returns {Table<Row>}
 */
function heldTable(route, layout, held) {
    const {q, sort, offset, limit} = tableQuery(route, layout);
    const found = (held?.rows ?? []).filter(row => !q || Object.values(row).some(value => value?.includes?.(q)));
    const field = sort.replace(/^-/, "");
    const direction = field === sort ? 1 : -1;
    if (field)
        found.sort(({[field]: a}, {[field]: b}) =>
            Number(a == null) - Number(b == null) || direction * (Number(a > b) - Number(a < b)));
    return {total: found.length, rows: found.slice(offset, offset + limit)};
}

/**
 * Says which tables were too long for the file.
 * @param {Snapshot} report
 */
function omissions({problems, failures, unsolved, comparison}) {
    const tables = {problems, "causes of failure": failures, "jobs without a result": unsolved,
                    changes: comparison?.changes};
    const cut = Object.entries(tables).flatMap(([what, table]) => table?.total && table.total > table.rows.length
        ? [`the first ${countText(table.rows.length)} of ${countText(table.total)} ${what}`] : []);
    return cut.length > 0 && notice("quiet", `This file holds ${cut.join(", and ")}.`);
}

/**
 * @param {Route} route
 * @param {Snapshot} report
 */
function sourceContent(route, report) {
    const {name} = report.source;
    const speedups = report.speedups;
    const problems = heldTable(route, problemsLayout(name), report.problems);
    if (report.status)
        return campaignContent(route, report.status, {
            name, speedups, problems, progress: report.progress ?? [],
            failures: heldTable(route, failuresLayout(name), report.failures),
            unsolved: heldTable(route, unsolvedLayout(name), report.unsolved),
        });
    return [
        tiles(tile("Problems", countText(report.problems.total), null, "Each counted once for each target"),
              gainTile(report.speedup)),
        speedupsCard(speedups),
        tableCard(route, problemsLayout(name), problems),
    ];
}

/**
 * @param {Route} route
 * @param {Snapshot} report
 * @returns {View}
 */
function reportView(route, report) {
    const {source, status, comparison, details} = report;
    const key = route.path[3];
    if (route.path.length === 4 && Object.hasOwn(details, key)) {
        // The lease is not shown, so no filter may find it.
        const rows = chosenJob(route, asProblem(details[key])).trials.map(trial => ({...trial, lease: ""}));
        return problemContent(route, source.name, details[key], heldTable(route, trialsLayout(), {rows}));
    }
    if (route.path.length > 0)
        return refusalView(new RequestError(404, "This report does not hold that"));
    const changes = changesLayout();
    return {title: source.name, content: [
        pageHeading(source.name, {beside: badge(status?.state ?? source.kind), below: status && settingsText(status)}),
        omissions(report),
        sourceContent(route, report),
        comparison && [
            element("h2.part", {}, `Compared with ${comparison.before}`),
            comparisonTiles(comparison),
            tableCard(route, changes, heldTable(route, changes, comparison.changes)),
        ],
    ]};
}
