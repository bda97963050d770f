/* Two sources compared, regressions first. */
"use strict";

/** The most that the API gives at once. Older sources can be named in the URL. */
const LISTED_SOURCES = 500;

/** @param {Change} change */
function changeBadge({change, regression}) {
    const text = change === "failing" ? "newly failing" : change;
    return regression ? [badge(text, "bad"), aside("regression")] : badge(text, change === "faster" ? "good" : "quiet");
}

/** @param {Change} change */
function ratioCell({ratio}) {
    if (!ratio)
        return UNKNOWN;
    // Twice the time fills the right half, and half the time the left.
    const picture = bar(Math.min(Math.abs(Math.log2(ratio)), 1) / 2);
    picture.classList.add(ratio > 1 ? "longer" : "shorter");
    const text = `${ratio > 1 ? "+" : "−"}${Math.abs(100 * (ratio - 1)).toFixed(1)}%`;
    return element("span.gauge.signed", {}, picture, element("span", {}, text));
}

/** @param {Side} side */
function sideCell(side) {
    return element("span", {title: side?.config}, figureText(side?.time_ms));
}

/** @returns {TableLayout<Change>} */
function changesLayout() {
    return {
        id: "changes", title: "Changes", size: 25, identity: row => [row.change, row.target, row.key, row.solver],
        note: "Regressions first", empty: "No result differs by more than the noise.",
        tone: row => row.regression ? "bad" : null,
        columns: [
            {heading: "Change", sort: "change", cell: changeBadge},
            {heading: "Problem", sort: "key", kind: "text",
             cell: row => [element("code.key", {}, row.key), aside(row.note),
                           row.change === "failing" && aside(configText(row.after?.config))]},
            {heading: "Target", sort: "target", kind: "minor", cell: row => row.target},
            {heading: "Solver", sort: "solver", kind: "minor", cell: row => row.solver},
            {heading: "Before ms", kind: "number minor", cell: row => sideCell(row.before)},
            {heading: "After ms", kind: "number minor", cell: row => sideCell(row.after)},
            {heading: "Time", sort: "-ratio", kind: "number", cell: ratioCell},
        ],
    };
}

/** @param {Comparison} comparison */
function comparisonTiles({regressions, counts, same}) {
    return tiles(
        tile("Regressions", regressions ? countText(regressions) : "None", regressions ? "bad" : "good",
             `Of all changes, ${countText(counts.slower)} slower, ${countText(counts.removed)} removed and ` +
             `${countText(counts.failing)} newly failing`),
        tile("Faster", countText(counts.faster), null, "Results, beyond the noise"),
        tile("The same", countText(same), null, "Results, within the noise"),
        tile("Added", countText(counts.added), null, "Results that are new"));
}

/**
 * @param {string} side
 * @param {string} chosen
 * @param {Source[]} sources
 */
function sourceChoice(side, chosen, sources) {
    /** @type {[string, string][]} */
    const options = sources.map(({name, kind}) => [name, `${name} (${kind})`]);
    if (!sources.some(({name}) => name === chosen))
        options.unshift([chosen, chosen || "Choose a source"]);
    return queryChoice(capitalised(side), side, chosen, options);
}

/**
 * @param {Route} route
 * @param {Get} get
 * @param {string} before
 * @param {string} after
 * @returns {Promise<{content: Content, pending?: boolean}>}
 */
async function comparisonPart(route, get, before, after) {
    if (!before || !after)
        return {content: card(null, emptyState("Choose two sources to see what changed between them."))};
    const layout = changesLayout();
    try {
        /** @type {Comparison} */
        const comparison = await get(["comparisons", before, after], tableQuery(route, layout));
        if (comparison.pending)
            return {pending: true, content: card(null, loadingState(`Comparing ${before} with ${after}…`))};
        return {content: [comparisonTiles(comparison), tableCard(route, layout, comparison.changes)]};
    } catch (error) {
        // The lists must stay, so that another source can be chosen.
        if (error instanceof RequestError && error.status === 404)
            return {content: notice("bad", sentence(error.message))};
        throw error;
    }
}

/**
 * @param {Route} route
 * @param {Get} get
 * @returns {Promise<View>}
 */
async function releasesView(route, get) {
    /** @type {Table<Source>} */
    const {rows: sources} = await get(["sources"], {limit: LISTED_SOURCES}, "any");
    const heading = pageHeading("Releases", {below: "Compare two releases, campaigns or imports"});
    if (sources.length === 0)
        return {title: "Releases", content: [heading, card(null, emptyState(
            element("p", {}, "There is nothing to compare yet. This makes a release of a campaign:"),
            code("shoal release create v1 --from CAMPAIGN")))]};
    const [newest, previous] = sources.filter(({kind}) => kind === "release");
    const before = route.query.get("before") ?? previous?.name ?? "";
    const after = route.query.get("after") ?? newest?.name ?? "";
    const comparison = await comparisonPart(route, get, before, after);
    return {title: "Releases", settled: !comparison.pending, content: [
        heading,
        element("div.choices", {}, sourceChoice("before", before, sources), sourceChoice("after", after, sources)),
        comparison.content,
    ]};
}
