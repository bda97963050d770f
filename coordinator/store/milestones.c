#include "coordinator/store/milestones.h"

bool milestones_note(struct store *store, struct shoal_error *error)
{
    static const char sql[] =
        "WITH due AS MATERIALIZED ("
        "    SELECT campaign_id, coalesce(last.number + 1, 0) AS number"
        "    FROM (SELECT campaign_id, sum(running) AS running, sum(ended) AS jobs, sum(trials) AS trials"
        "          FROM totals GROUP BY campaign_id HAVING sum(queued + running) > 0) AS open"
        "    LEFT JOIN LATERAL (SELECT number, at, jobs, trials FROM milestones WHERE campaign_id = open.campaign_id"
        "                       ORDER BY number DESC LIMIT 1) AS last ON true"
        "    WHERE CASE WHEN last.number IS NULL THEN running + open.jobs > 0"
        "               ELSE (open.jobs, open.trials) <> (last.jobs, last.trials)"
        "                    AND date_part('epoch', now() - at) >= 1.01::float8 ^ last.number END"
        ")"
        "INSERT INTO milestones SELECT campaign_id, number, now(), " PROGRESS_OF_ADVANCES ", sum(ended), sum(trials)"
        " FROM due JOIN advances USING (campaign_id) WHERE EXISTS (SELECT FROM due)"
        " GROUP BY campaign_id, number ORDER BY campaign_id ON CONFLICT DO NOTHING";
    return store_run(store, sql, NO_PARAMETERS, error);
}

cJSON *milestones_list(struct store *store, const char *campaign_id, struct shoal_error *error)
{
    static const char sql[] =
        "SELECT round(extract(epoch FROM at), 1) AS at, round(progress::numeric, 4) AS progress, jobs, trials FROM ("
        "    SELECT at, progress, jobs, trials, number FROM milestones WHERE campaign_id = $1"
        "    UNION ALL"
        "    SELECT CASE WHEN sum(queued + running) > 0 AND (SELECT control FROM campaigns WHERE id = $1) = 'active'"
        "                THEN now()"
        "                ELSE greatest(max(changed_at), (SELECT max(at) FROM milestones WHERE campaign_id = $1))"
        "           END, " PROGRESS_OF_ADVANCES ", sum(ended), sum(trials), NULL"
        "    FROM advances WHERE campaign_id = $1 HAVING sum(running + ended + trials) > 0) AS moments ORDER BY number";
    return store_rows(store, sql, PARAMETERS(campaign_id), error);
}
