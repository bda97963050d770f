#include "agent/miopen/transcript.h"

#include "core/array.h"

/* MIOpen prints the largest float for a time that it does not have. */
static const double longest_ms = 1e30;

static void take_text(const GMatchInfo *match, const char *group, char text[QUOTE_SIZE])
{
    g_autofree char *found = g_match_info_fetch_named(match, group);
    g_strlcpy(text, found ? found : "", QUOTE_SIZE);
}

/* 0 for anything but a finite number above 0. */
static double take_number(const GMatchInfo *match, const char *group)
{
    char text[QUOTE_SIZE];
    take_text(match, group, text);
    double number = g_ascii_strtod(text, NULL);
    return number > 1 / longest_ms && number < longest_ms ? number : 0;
}

struct solver_search *transcript_last_search(const struct transcript *transcript)
{
    return transcript->searches->len > 0 ? transcript->searches->pdata[transcript->searches->len - 1] : NULL;
}

static struct solver_search *add_search(struct transcript *transcript, const GMatchInfo *match)
{
    if (transcript->searches->len >= MOST_SOLVERS)
        return NULL;
    struct solver_search *search = transcript_last_search(transcript);
    if (search)
        search->ended = true;
    search = g_new0(struct solver_search, 1);
    take_text(match, "solver", search->solver);
    g_ptr_array_add(transcript->searches, search);
    transcript->config.number = -1;
    return search;
}

static unsigned read_start(struct transcript *transcript, const GMatchInfo *match)
{
    struct solver_search *search = add_search(transcript, match);
    if (!search)
        return 0;
    search->total = take_number(match, "total");
    search->ended = search->total == 0;
    return NEWS_STAGE | NEWS_COUNT;
}

/* The best config is named again by later lines, which makes it no new one. */
static unsigned read_config(struct transcript *transcript, const GMatchInfo *match)
{
    struct solver_search *search = transcript_last_search(transcript);
    if (!search || search->ended)
        return 0;
    double ms = take_number(match, "ms");
    double number = take_number(match, "number");
    search->total = take_number(match, "total");
    search->done = MAX(search->done, MAX(take_number(match, "done"), number + 1));
    if (ms == 0 || ms == search->best_ms || number == transcript->config.number)
        return NEWS_COUNT;
    search->best_ms = search->best_ms > 0 ? MIN(search->best_ms, ms) : ms;
    transcript->config.number = number;
    transcript->config.ms = ms;
    take_text(match, "params", transcript->config.params);
    return NEWS_COUNT | NEWS_CONFIG;
}

static unsigned read_end(struct transcript *transcript, const GMatchInfo *match)
{
    unsigned news = read_config(transcript, match);
    if (news)
        transcript_last_search(transcript)->ended = true;
    return news ? news | NEWS_STAGE : 0;
}

/* A few old solvers have a search that says nothing known before this. */
static unsigned read_search_failure(struct transcript *transcript, const GMatchInfo *match)
{
    char solver[QUOTE_SIZE];
    take_text(match, "solver", solver);
    struct solver_search *search = NULL;
    for (guint i = 0; i < transcript->searches->len; i++)
        if (g_str_equal(((struct solver_search *)transcript->searches->pdata[i])->solver, solver))
            search = transcript->searches->pdata[i];
    if (!search && (search = add_search(transcript, match)))
        search->total = 1;
    if (search) {
        take_text(match, "failure", search->failure);
        search->ended = true;
    }
    return 0;
}

static unsigned read_evaluation(struct transcript *transcript, const GMatchInfo *match)
{
    struct evaluation evaluation = {.ms = take_number(match, "ms")};
    take_text(match, "solver", evaluation.solver);
    if (transcript->evaluations->len < MOST_SOLVERS)
        g_array_append_val(transcript->evaluations, evaluation);
    return 0;
}

static unsigned read_solution(struct transcript *transcript, const GMatchInfo *match)
{
    take_text(match, "solver", transcript->solution);
    if (g_str_equal(transcript->solution, "UNKNOWN"))
        transcript->solution[0] = '\0';
    return 0;
}

static unsigned read_time(struct transcript *transcript, const GMatchInfo *match)
{
    transcript->timed = true;
    transcript->kernel_ms = take_number(match, "ms");
    return 0;
}

static unsigned read_verification(struct transcript *transcript, const GMatchInfo *match)
{
    transcript->verified = true;
    transcript->error = take_number(match, "error");
    return 0;
}

static unsigned read_wrong_output(struct transcript *transcript, const GMatchInfo *match G_GNUC_UNUSED)
{
    transcript->wrong_output = true;
    return 0;
}

static unsigned read_no_solver(struct transcript *transcript, const GMatchInfo *match G_GNUC_UNUSED)
{
    transcript->no_solver = true;
    return 0;
}

#define SOLVER "(?<solver>[^\\s:]+)"
#define COUNTS "\\d+/(?<total>\\d+)"
#define DIRECTION "(?:Forward|Backward Data|Backward Weights) Conv\\."

/* Only a line that holds the clue is worth its pattern. */
static const struct {
    const char *clue, *pattern;
    unsigned (*read)(struct transcript *transcript, const GMatchInfo *match);
} forms[] = {
    {"Searching", SOLVER ": Searching the best solution among (?<total>\\d+)", read_start},
    {"[Monitor]",
     "\\] (?<done>\\d+)/" COUNTS " .*?recent \\d+: (?<ms>\\S+) #(?<number>\\d+) (?<params>.*), ETA:", read_config},
    {"[GenericSearch] #", "#(?<number>\\d+)/" COUNTS " (?<ms>\\S+) < \\S+ (?<params>.*)", read_config},
    {"Done: ", "Done: (?<done>\\d+)/" COUNTS ", best #(?<number>\\d+) (?<ms>\\S+) ?(?<params>.*)", read_end},
    {"Search failed for", "(?<failure>Search failed for: " SOLVER ".*)", read_search_failure},
    {"[EvaluateInvokers]", "Invokers\\] (?:solution\\(.*?\\):)?" SOLVER ": .*: (?<ms>\\S+) (?:<|>=) ", read_evaluation},
    {"Solution: ", DIRECTION " Algorithm: .*Solution: \\d+/" SOLVER, read_solution},
    {"GPU Kernel Time", DIRECTION " Elapsed: (?<ms>\\S+) ms", read_time},
    {"Verifies OK", "Convolution (?:Data |Weights )?Verifies OK(?:.*\\((?<error>[^\\s)]+))?", read_verification},
    {"FAILED", "Convolution.*FAILED", read_wrong_output},
    {"No suitable", "No suitable algorithm was found", read_no_solver},
};

struct transcript *transcript_new(void)
{
    struct transcript *transcript = g_new0(struct transcript, 1);
    transcript->searches = g_ptr_array_new_with_free_func(g_free);
    transcript->evaluations = g_array_new(FALSE, FALSE, sizeof(struct evaluation));
    transcript->patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    for (int i = 0; i < COUNT(forms); i++)
        g_ptr_array_add(transcript->patterns, g_regex_new(forms[i].pattern, G_REGEX_RAW, 0, NULL));
    return transcript;
}

void transcript_free(struct transcript *transcript)
{
    g_ptr_array_unref(transcript->searches);
    g_array_unref(transcript->evaluations);
    g_ptr_array_unref(transcript->patterns);
    g_free(transcript);
}

unsigned transcript_read(struct transcript *transcript, const char *line)
{
    if (strstr(line, "FAILED")) {
        if (!*transcript->failure)
            g_strlcpy(transcript->failure, line, QUOTE_SIZE);
    } else if (strcasestr(line, "error") || strstr(line, "what():") || strstr(line, " fault")) {
        g_strlcpy(transcript->complaint, line, QUOTE_SIZE);
    } else if (*line) {
        g_strlcpy(transcript->last_line, line, QUOTE_SIZE);
    }
    for (int i = 0; i < COUNT(forms); i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (strstr(line, forms[i].clue) && g_regex_match(transcript->patterns->pdata[i], line, 0, &match))
            return forms[i].read(transcript, match);
    }
    return 0;
}
