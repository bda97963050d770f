/* The URL is the page's only state. It is all in the fragment, so the page works behind a prefix and from a file. */
"use strict";

/** @param {string} segment */
function decodeSegment(segment) {
    try {
        return decodeURIComponent(segment);
    } catch {
        return segment; // Typed by hand, with a bare percent sign.
    }
}

/** @returns {Route} */
function currentRoute() {
    const [path, ...query] = location.hash.slice(1).split("?");
    return {path: path.split("/").filter(Boolean).map(decodeSegment), query: new URLSearchParams(query.join("?"))};
}

/**
 * @param {string[]} path
 * @param {Query} query its empty values are left out
 */
function relativeUrl(path, query = {}) {
    const pairs = Object.entries(query).flatMap(([name, value]) =>
        value == null || value === "" ? [] : [`${encodeURIComponent(name)}=${encodeURIComponent(value)}`]);
    return path.map(encodeURIComponent).join("/") + (pairs.length ? `?${pairs.join("&")}` : "");
}

/**
 * @param {string[]} path
 * @param {Query} [query]
 */
function routeUrl(path, query) {
    return `#/${relativeUrl(path, query)}`;
}

/**
 * The current view's URL with some parameters changed.
 * @param {Query} changes
 */
function changedUrl(changes) {
    const {path, query} = currentRoute();
    return routeUrl(path, {...Object.fromEntries(query), ...changes});
}
