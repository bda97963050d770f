/* One line of a comparison. It owns its texts, so a target's holdings can go once they are compared. */
#ifndef COORDINATOR_RELEASE_CHANGE_H
#define COORDINATOR_RELEASE_CHANGE_H

#include "coordinator/release/pairing.h"

enum change_kind {
    CHANGED_SLOWER,
    CHANGED_FAILING,
    CHANGED_REMOVED,
    CHANGED_FASTER,
    CHANGED_ADDED,
    CHANGE_KINDS,
};

struct result_change {
    enum change_kind kind;
    bool regression;
    const char *target, *key, *solver, *note;
    const char *configs[2]; /* before and after; NULL where there is none */
    float times_ms[2];
};

typedef struct changes {
    GArray *items;
    GStringChunk *texts;
    size_t counts[CHANGE_KINDS], regressions;
} changes_t;

struct changes changes_start(void);
void changes_clear(struct changes *changes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(changes_t, changes_clear)

/* Copies the texts. */
void changes_add(struct changes *changes, struct result_change change);

/* Its verdict must not be VERDICT_SAME. */
void changes_add_pairing(struct changes *changes, const char *target, const struct pairing *pairing, bool regression);

/* Regressions first; then by kind, and the largest change first. */
void changes_sort(struct changes *changes);

/* As JSON has them. */
const char *change_name(enum change_kind kind);
cJSON *change_json(const struct result_change *change);

/* Adds "regressions" and "counts". */
void changes_add_counts(const struct changes *changes, cJSON *object);

#endif
