/* Draws the view that the URL names, again and again. At most one round of requests is under way. */
"use strict";

const POLL_MS = 2000;
const SETTLED_POLL_MS = 10000;
/** A slow server is asked less often: it gets this many times a round's length to rest. */
const REST_FACTOR = 3;
const SECTIONS = {campaigns: "Campaigns", fleet: "Fleet", releases: "Releases"};

const live = {
    round: new AbortController(),
    timer: 0,
    /** @type {Maybe<string>} The path that the page is at. */
    path: null,
    /** @type {Maybe<number>} When that path's data last came. */
    drawnAt: null,
    /** @type {DeviceCounts} */
    devices: {},
};

/**
 * @param {Route} route
 * @param {Get} get
 * @param {Promise<DeviceCounts>} devices
 * @returns {Promise<View>}
 */
async function liveView(route, get, devices) {
    const [section = "campaigns", name, part, key] = route.path;
    const depth = route.path.length;
    if (section === "campaigns" && depth <= 1)
        return campaignsView(route, get, devices);
    if (section === "campaigns" && depth === 2)
        return campaignView(route, get, name);
    if (section === "campaigns" && depth === 4 && part === "problems")
        return problemView(route, name, await get(["campaigns", name, "problems", key]));
    if (section === "fleet" && depth === 1)
        return fleetView(route, get);
    if (section === "releases" && depth === 1)
        return releasesView(route, get);
    return refusalView(new RequestError(404, "There is no such view"));
}

/**
 * @param {RequestError} error
 * @returns {View}
 */
function refusalView(error) {
    const title = error.status === 404 ? "Not found" : "Refused";
    const way = error.status === 400 ? link(routeUrl(currentRoute().path), "Start this view afresh")
                                     : link("#/", "Go to the start");
    return {title, content: [pageHeading(title), card(null, emptyState(element("p", {}, error.message), way))]};
}

function drawNavigation() {
    const [section = "campaigns"] = currentRoute().path;
    const troubled = troubledDevices(live.devices);
    patch(slot("navigation"), Object.entries(SECTIONS).map(([name, title]) =>
        element("a", {href: routeUrl([name]), "aria-current": name === section && "page"}, title,
                name === "fleet" && troubled > 0 &&
                element("span.alarm", {title: troubleText(live.devices)}, countText(troubled),
                        element("span.unseen", {}, " in trouble")))));
}

/** @param {Maybe<RequestError>} outage */
function drawConnection(outage) {
    const age = live.drawnAt ? ` What you see is from ${clockText(live.drawnAt, true)}.` : "";
    document.body.classList.toggle("stale", Boolean(outage));
    patch(slot("connection"), outage ? badge("Disconnected", "bad") : badge("Live", "good"));
    patch(slot("outage"), outage && notice("bad", `${outage.message}.${age} This page keeps trying.`));
    if (outage && !live.drawnAt)
        patch(slot("view"), emptyState("Waiting for the coordinator…"));
}

/** @param {View} view */
function drawView(view) {
    document.title = `${view.title} · Shoal`;
    patch(slot("view"), view.content);
    drawCharts();
    if (!live.drawnAt)
        scrollTo(0, history.state?.scroll ?? 0);
    live.drawnAt = now();
}

/** @param {Route} route */
function enter(route) {
    const path = relativeUrl(route.path);
    if (path === live.path)
        return;
    patch(slot("view"), loadingState("Loading…"));
    if (live.path !== null)
        slot("view").focus({preventScroll: true});
    live.path = path;
    live.drawnAt = null;
}

/** Gives up the round under way, whose answers may be for another URL, and begins the next after the delay. */
function refreshAfter(delayMs = 0) {
    live.round.abort();
    live.round = new AbortController();
    clearTimeout(live.timer);
    live.timer = setTimeout(refresh, delayMs, live.round.signal);
}

/** @param {AbortSignal} superseded */
async function refresh(superseded) {
    const route = currentRoute();
    enter(route);
    if (snapshot)
        return drawView(reportView(route, snapshot));
    drawNavigation();
    if (document.hidden && live.drawnAt)
        return;

    const began = performance.now();
    /** @type {Get} */
    const get = (path, query) => request(superseded, path, query);
    // If the coordinator is away, the view's own requests say so.
    const devices = get(["fleet"], {limit: 1}).then(fleet => fleet.states, () => live.devices);
    const outcome = await liveView(route, get, devices).catch(error => error);
    live.devices = await devices;
    if (superseded.aborted)
        return;

    const rest = REST_FACTOR * Math.min(performance.now() - began, SETTLED_POLL_MS);
    if (document.hidden)
        live.round.abort();
    else
        refreshAfter(Math.max(outcome.settled ? SETTLED_POLL_MS : POLL_MS, rest));
    if (outcome instanceof RequestError && (outcome.status === 0 || outcome.status >= 500))
        return drawConnection(outcome);
    if (outcome instanceof Error && !(outcome instanceof RequestError))
        throw outcome;
    drawConnection(null);
    drawNavigation();
    drawView(outcome instanceof RequestError ? refusalView(outcome) : outcome);
}

document.addEventListener("DOMContentLoaded", () => {
    history.scrollRestoration = "manual";
    listenToControls();
    addEventListener("hashchange", () => refreshAfter());
    document.addEventListener("visibilitychange", () => refreshAfter());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
    if (snapshot)
        patch(slot("connection"), `Report of ${timeText(snapshot.made_at)}`);
    refreshAfter();
});
