/* shoal release create, list and diff */
#include "coordinator/cli/change_output.h"
#include "coordinator/cli/commands.h"
#include "coordinator/cli/output.h"
#include "coordinator/release/assembly.h"
#include "coordinator/release/comparison.h"
#include "coordinator/store/campaigns.h"
#include "coordinator/store/releases.h"
#include "core/log.h"
#include "core/plural.h"

static void print_counts(const cJSON *target, bool based)
{
    double entries = json_number(target, "entries");
    double problems = json_number(target, "problems");
    print_line("%s: %.0f result%s for %.0f problem%s", json_text(target, "target"), entries, plural(entries), problems,
               plural(problems));
    if (!based)
        return;
    print_line("  results: %.0f added, %.0f faster, %.0f renewed, %.0f kept from the base, %.0f dropped",
               json_number(target, "added"), json_number(target, "faster"), json_number(target, "renewed"),
               json_number(target, "kept"), json_number(target, "dropped"));
    print_line("  problems carried over: %.0f not tried, %.0f that the engine cannot express",
               json_number(target, "untried"), json_number(target, "inexpressible"));
}

static void warn_of_unjudged(const cJSON *target)
{
    if (json_number(target, "uncompared") > 0)
        log_warning("%s: results of another device model or cache mode than the base's, which ship uncompared: %.0f",
                    json_text(target, "target"), json_number(target, "uncompared"));
    if (json_number(target, "outdated") > 0)
        log_warning("%s: results of an older solver version, which a libshoal with the new one passes over: %.0f",
                    json_text(target, "target"), json_number(target, "outdated"));
}

bool command_release_create(const struct invocation *invocation, struct shoal_error *error)
{
    const struct options *options = invocation->options;
    const char *name = options->arguments[0];
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_strv_builder_addv(names, (const char **)options->from);
    g_strv_builder_addv(names, (const char **)options->arguments + 1);
    g_auto(GStrv) from = g_strv_builder_end(names);
    const struct assembly assembly = {
        name, from, options->base, options->noise_share, options->allow_regressions, options->dry_run};
    g_auto(changes_t) changes = changes_start();
    g_autoptr(cJSON) outcome = assembly_run(invocation->store, &assembly, &changes, error);
    if (!outcome)
        return false;
    changes_sort(&changes);
    if (options->json)
        changes_print_json(outcome, &changes);
    else
        changes_print_text(&changes);
    for (const cJSON *target = json_get(outcome, "targets")->child; target; target = target->next) {
        if (!options->json)
            print_counts(target, options->base != NULL);
        warn_of_unjudged(target);
    }
    if (changes.regressions > 0 && !options->allow_regressions)
        return shoal_fail(error, "%zu regression%s against %s, so %s was not created; --allow-regressions accepts them",
                          changes.regressions, plural(changes.regressions), options->base, name);
    if (!options->json)
        print_line(options->dry_run ? "Release %s would be created" : "Created release %s", name);
    return true;
}

bool command_release_list(const struct invocation *invocation, struct shoal_error *error)
{
    static const char *const headings[] = {"name", "created", "base", "from", "targets", ">results", NULL};
    g_autoptr(cJSON) releases = releases_list(invocation->store, error);
    if (!releases)
        return false;
    if (invocation->options->json) {
        print_json(releases);
        return true;
    }
    struct table *table = table_new(headings);
    for (const cJSON *release = releases->child; release; release = release->next) {
        table_cell(table, "%s", json_text(release, "name"));
        table_cell(table, "%.10s", json_text(release, "created_at"));
        table_cell(table, "%s", json_get(release, "base") ? json_text(release, "base") : "-");
        table_list(table, json_get(release, "from"));
        table_list(table, json_get(release, "targets"));
        table_cell(table, "%.0f", json_number(release, "entries"));
    }
    table_finish(table);
    return true;
}

static char *describe_network(const cJSON *item)
{
    double before = json_number(item, "before_ms");
    double after = json_number(item, "after_ms");
    double left_out =
        json_number(item, "only_before") + json_number(item, "only_after") + json_number(item, "in_neither");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "The network on %s: ", json_text(item, "target"));
    if (before > 0)
        g_string_append_printf(text, "%.4g to %.4g ms (%+.1f%%), over %.0f problem%s", before, after,
                               100 * (after / before - 1), json_number(item, "problems"),
                               plural(json_number(item, "problems")));
    else
        g_string_append(text, "none of its problems has a time in both");
    if (left_out > 0)
        g_string_append_printf(text, "; left out: %.0f only before, %.0f only after, %.0f in neither",
                               json_number(item, "only_before"), json_number(item, "only_after"),
                               json_number(item, "in_neither"));
    return g_string_free(text, FALSE);
}

static void print_conclusion(const cJSON *outcome, const struct changes *changes, bool markdown)
{
    g_autofree char *summary = changes_summary(changes);
    const char *bullet = markdown ? "- " : "";
    print_line("%sResults: %s%s%.0f within the noise", bullet, summary, *summary ? ", " : "",
               json_number(outcome, "same"));
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, json_get(outcome, "network")) {
        g_autofree char *line = describe_network(item);
        print_line("%s%s", bullet, line);
    }
    print_line("%sRegressions: %zu%s", bullet, changes->regressions,
               changes->regressions > 0 && !markdown ? ", marked with !" : "");
}

bool command_release_diff(const struct invocation *invocation, struct shoal_error *error)
{
    const struct options *options = invocation->options;
    const struct comparison comparison = {
        {options->arguments[0], options->arguments[1]}, options->noise_share, invocation->problems};
    for (int side = 0; side < 2; side++) {
        g_autoptr(cJSON) status = campaigns_find(invocation->store, comparison.names[side], error);
        if (!status)
            return false;
        if (!campaign_has_ended(status))
            log_warning("campaign %s has not ended, so these are only its results so far", comparison.names[side]);
    }
    g_auto(changes_t) changes = changes_start();
    g_autoptr(cJSON) outcome = comparison_run(invocation->store, &comparison, &changes, error);
    if (!outcome)
        return false;
    changes_sort(&changes);
    if (options->json) {
        changes_print_json(outcome, &changes);
    } else if (options->markdown) {
        g_autofree char *before = markdown_text(comparison.names[0]);
        g_autofree char *after = markdown_text(comparison.names[1]);
        print_line("## From %s to %s", before, after);
        putchar('\n');
        print_conclusion(outcome, &changes, true);
        changes_print_markdown(&changes);
    } else {
        changes_print_text(&changes);
        print_conclusion(outcome, &changes, false);
    }
    error->text[0] = '\0';
    return changes.regressions == 0;
}
