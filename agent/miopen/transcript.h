/* What one run of the driver has said, on stdout and stderr. Its size is bounded, and unknown lines are passed over. */
#ifndef AGENT_MIOPEN_TRANSCRIPT_H
#define AGENT_MIOPEN_TRANSCRIPT_H

#include <glib.h>
#include <stdbool.h>

enum {
    MOST_SOLVERS = 200, /* in one job. MIOpen has about a hundred, of which a dozen apply */
    QUOTE_SIZE = 400,
};

/* MIOpen's search over one solver's configs. */
struct solver_search {
    char solver[QUOTE_SIZE];
    double total, done; /* configs */
    double best_ms;     /* 0 until one has a time */
    bool ended;
    char failure[QUOTE_SIZE];
};

/* A solver that a Find has timed. Some releases list it in the find-db only if it beats the earlier ones of its
 * algorithm. */
struct evaluation {
    char solver[QUOTE_SIZE];
    double ms;
};

/* A text that has not been said is empty. */
struct transcript {
    GPtrArray *searches; /* in their order */
    GArray *evaluations;
    struct {
        double number, ms;
        char params[QUOTE_SIZE];
    } config; /* the latest of the last search that was named with its time */

    char solution[QUOTE_SIZE]; /* the solver that was run in the end */
    bool timed, verified;
    double kernel_ms, error;
    bool wrong_output, no_solver;
    char failure[QUOTE_SIZE];   /* the first line with FAILED */
    char complaint[QUOTE_SIZE]; /* the last line about an error */
    char last_line[QUOTE_SIZE];

    GPtrArray *patterns;
};

/* What a line brings; several may hold. */
enum news {
    NEWS_STAGE = 1 << 0,  /* a search has begun or ended */
    NEWS_COUNT = 1 << 1,  /* of its configs that are done */
    NEWS_CONFIG = 1 << 2, /* another config has a time */
};

struct transcript *transcript_new(void);
void transcript_free(struct transcript *transcript);

unsigned transcript_read(struct transcript *transcript, const char *line);

/* NULL before the first. */
struct solver_search *transcript_last_search(const struct transcript *transcript);

#endif
