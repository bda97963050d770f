/* What a campaign's status means, and the four figures that answer the first questions about it. */
"use strict";

/** One trial may take minutes to compile and to time out, so a shorter silence says nothing. */
const STALLED_S = 600;

/** @param {Campaign} campaign */
function hasEnded(campaign) {
    return ["done", "failed", "cancelled"].includes(campaign.state);
}

/** @param {Campaign} campaign */
function endedJobs({jobs}) {
    return jobs.done + jobs.unsupported + jobs.failed;
}

/**
 * Why a target's queued jobs are not being taken, as `shoal status` says it.
 * @param {Campaign} campaign
 * @param {TargetStatus} target
 * @returns {Maybe<{stuck: boolean, reason: string}>}
 */
function obstacle(campaign, target) {
    if (!target.queued || hasEnded(campaign) || campaign.state === "paused")
        return null;
    if (target.waits_for_twins)
        return {stuck: false, reason: "other campaigns are measuring the same problems, whose results will be reused"};
    if (target.agents > 0)
        return null;
    if (target.quarantined > 0)
        return {stuck: true, reason: `every matching device is quarantined, such as ${target.quarantine}`};
    if (target.agents_of_target > 0)
        return {stuck: true, reason: "no connected agent has the solver versions and the compiler that it needs"};
    const driver = campaign.engine === "miopen" ? " with --miopen-driver" : "";
    return {stuck: true, reason: `no agent for this target is connected${driver}`};
}

/**
 * In a few words, why the campaign needs attention, if it does.
 * @param {Campaign} campaign
 */
function hindrance(campaign) {
    if (hasEnded(campaign) || campaign.state === "paused")
        return null;
    const stuck = campaign.targets.filter(target => obstacle(campaign, target)?.stuck);
    if (stuck.length > 0)
        return `No device for ${stuck.map(({target}) => target).join(", ")}`;
    if (campaign.targets.length === 0)
        return "No agent has connected";
    const stalled = campaign.jobs.running > 0 && (campaign.idle_s ?? 0) >= STALLED_S;
    return stalled ? `No change for ${durationText(campaign.idle_s)}` : null;
}

/**
 * Null unless it is on its way to an end.
 * @param {Campaign} campaign
 */
function timeLeft(campaign) {
    return hasEnded(campaign) || campaign.state === "paused" || hindrance(campaign) ? null : campaign.eta_s;
}

/**
 * @param {Campaign} campaign
 * @param {Moment[]} moments
 */
function endTile(campaign, moments) {
    const jobs = `${countText(endedJobs(campaign))} of ${counted(campaign.jobs.total, "job")}`;
    const left = timeLeft(campaign);
    if (hasEnded(campaign)) {
        const end = moments[moments.length - 1]?.at;
        return tile("Time taken", durationText(end && end - campaign.created_at), null, gauge(campaign.progress),
                    listText(jobs, end != null && `ended ${timeText(end)}`));
    }
    return tile("Time left", left == null ? "Unknown" : durationText(left), null, gauge(campaign.progress),
                listText(jobs, left != null && `ends ${timeText(now() + left)}`));
}

/** @param {Campaign} campaign */
function activityTile(campaign) {
    const {jobs, state} = campaign;
    const trials = counted(campaign.trials, "trial");
    if (hasEnded(campaign))
        return tile("Activity", state === "cancelled" ? "Cancelled" : "Ended", null, trials,
                    campaign.reused_results > 0 && `${counted(campaign.reused_results, "result")} reused`);
    const queue = `${countText(jobs.running)} running · ${countText(jobs.queued)} queued`;
    if (state === "paused")
        return tile("Activity", "Paused", "warning", ["Until ", code("shoal resume")], queue);
    const trouble = hindrance(campaign);
    const moving = jobs.running > 0 && (campaign.idle_s ?? 0) < STALLED_S;
    if (trouble)
        return tile("Activity", moving ? "Partly stuck" : "Stuck", moving ? "warning" : "bad", trouble, queue);
    if (!moving)
        return tile("Activity", "Waiting", null, "For a free device", queue);
    const rates = listText(rateText(campaign.trials_per_s, "trial"), rateText(campaign.jobs_per_s, "job"));
    return tile("Activity", "Moving", "good", rates || trials, queue);
}

/** @param {Campaign} campaign */
function failuresTile({jobs, trials, failed_trials: failed}) {
    const share = failed < trials / 100 ? "Under 1%" : percentText(failed / trials);
    const unsolved = jobs.failed + jobs.unsupported;
    const value = jobs.failed ? counted(jobs.failed, "job") : failed ? counted(failed, "trial") : "None";
    const trialLine = jobs.failed ? counted(failed, "failed trial") : `${share} of ${counted(trials, "trial")}`;
    return tile("Failures", value, jobs.failed ? "bad" : null,
                failed ? [`${trialLine} · `, revealButton("failures", "causes")] : "No trial has failed",
                unsolved ? [`${counted(unsolved, "job")} without a result · `, revealButton("unsolved", "list")]
                         : "No job has failed");
}

/** @param {Maybe<number>} speedup */
function gainTile(speedup) {
    if (speedup == null)
        return tile("Speed-up", "Unknown", null, "No result has a default time");
    const saved = 1 - 1 / speedup;
    return tile("Speed-up", speedupText(speedup), null,
                `${percentText(Math.abs(saved))} ${saved < 0 ? "more" : "less"} time than the defaults`,
                "Weighted by each problem's count");
}
