#include "agent/try/output.h"

#include "core/log.h"
#include "kernels/space.h"

static void add_number_if(cJSON *object, const char *name, bool known, double value)
{
    cJSON_AddItemToObject(object, name, known ? cJSON_CreateNumber(value) : cJSON_CreateNull());
}

static cJSON *describe(const struct retrial *retrial)
{
    const struct subject *subject = &retrial->subject;
    const struct device_facts *facts = &retrial->facts;
    const struct measurement *measurement = &retrial->measurement;
    bool ok = measurement->outcome == OUTCOME_OK;
    char key[SHOAL_KEY_SIZE];
    char config[CONFIG_TEXT_SIZE];
    problem_key(&subject->problem, key);
    config_write(subject->solver, &subject->config, config);
    cJSON *trial = cJSON_CreateObject();
    json_add_text(trial, "key", key);
    json_add_text(trial, "solver", subject->solver->name);
    json_add_text(trial, "solver_version", subject->solver->version);
    json_add_text(trial, "config", config);
    json_add_text(trial, "target", facts->toolchain.target.name);
    json_add_text(trial, "compiler", facts->toolchain.compiler);
    json_add_text(trial, "device", *facts->name ? facts->name : NULL);
    json_add_text(trial, "model", *facts->name ? facts->model : NULL);
    json_add_text(trial, "outcome", outcome_name(measurement->outcome));
    add_number_if(trial, "time_ms", ok, measurement->time_ms);
    add_number_if(trial, "error", ok, measurement->error);
    json_add_text(trial, "message", ok ? NULL : measurement->message.text);
    return trial;
}

/* A compiler's message keeps its lines, and no other control character. */
static void print_lines(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *safe = printable(*line);
        puts(safe);
    }
}

static void print_text(const cJSON *trial)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append_printf(text, "problem  %s\nsolver   %s, version %s\nconfig   %s\ntarget   %s, with %s\n",
                           json_text(trial, "key"), json_text(trial, "solver"), json_text(trial, "solver_version"),
                           json_text(trial, "config"), json_text(trial, "target"), json_text(trial, "compiler"));
    if (json_get(trial, "device"))
        g_string_append_printf(text, "device   %s (%s)\n", json_text(trial, "device"), json_text(trial, "model"));
    g_string_append_printf(text, "outcome  %s\n", json_text(trial, "outcome"));
    if (json_get(trial, "time_ms"))
        g_string_append_printf(text, "time     %.4g ms", json_number(trial, "time_ms"));
    else
        g_string_append_printf(text, "\n%s", json_text(trial, "message"));
    print_lines(g_strchomp(text->str));
}

void output_retrial(const struct retrial *retrial, bool json)
{
    g_autoptr(cJSON) trial = describe(retrial);
    if (json) {
        g_autofree char *text = cJSON_PrintUnformatted(trial);
        puts(text);
    } else {
        print_text(trial);
    }
}
