/* shoal-agent doctor. As in an agent, only children touch a runtime or a compiler, so a crash of one is a finding. */
#include "agent/cli/commands.h"
#include "agent/job/self_test.h"
#include "agent/measure/measurer.h"
#include "core/checkup.h"
#include "core/folder.h"
#include "core/stop.h"
#include "kernels/registry.h"

enum {
    COORDINATOR_TRIES = 3
};

// clang-format off
static const struct kind {
    const char *name, *runtime, *runtime_advice, *compiler, *compiler_advice;
} kinds[] = {
    [SHOAL_CPU] = {"cpu", NULL, NULL,
        "C compiler", "install GCC 12 or Clang 15 or later with the C library's headers (Debian: gcc libc6-dev), or set SHOAL_CC"},
    [SHOAL_HIP] = {"hip",
        "HIP", "for AMD GPUs, install ROCm in /opt/rocm or on LD_LIBRARY_PATH, and join the group of /dev/kfd (render)",
        "hipRTC", "for AMD GPUs, or to build for them, install ROCm's hipRTC, comgr and device libraries"},
    [SHOAL_CUDA] = {"cuda",
        "CUDA", "for NVIDIA GPUs, install the driver, and see that nvidia-smi lists them",
        "NVRTC", "for NVIDIA GPUs, or to build for them, install NVRTC in /usr/local/cuda or on LD_LIBRARY_PATH"},
};
// clang-format on

struct visit {
    cJSON *findings;
    struct child_setup children;
    struct pool *pool;
    struct registry *registry;
};

/* It compiles, loads and runs the verifier's kernels and the probe. */
static void check_device(const struct visit *visit, const char *name, enum health failed, const char *advice)
{
    struct shoal_error error;
    struct problem problem;
    double ms = 0;
    const struct shoal_operator *operation = registry_read_key(visit->registry, self_test_key, &problem, &error);
    struct measurer *measurer = operation ? measurer_new(&visit->children, visit->pool, NULL, name, 0, &error) : NULL;
    if (measurer)
        measurer_set_problem(measurer, operation, &problem);
    if (measurer && measurer_probe(measurer, &ms, &error))
        checkup_add(visit->findings, name, HEALTH_OK, NULL, "%s (%s) has run a kernel",
                    measurer_facts(measurer)->toolchain.target.name, measurer_facts(measurer)->model);
    else
        checkup_add(visit->findings, name, failed, advice, "%s", error.text);
    measurer_free(measurer);
}

static bool check_compiler(const struct visit *visit, enum shoal_device_kind kind, bool needed)
{
    struct shoal_error error;
    struct toolchain toolchain = {.target.kind = kind};
    bool found = pool_find_compiler(visit->pool, &toolchain, &error);
    enum health missing = needed ? HEALTH_BROKEN : HEALTH_ABSENT;
    checkup_add(visit->findings, kinds[kind].compiler, found ? HEALTH_OK : missing, kinds[kind].compiler_advice, "%s",
                found ? toolchain.compiler : error.text);
    return found;
}

/* `listed` is measurer_survey's. Gives whether the vendor has GPUs here. */
static bool check_vendor(const struct visit *visit, enum shoal_device_kind kind, const cJSON *listed)
{
    const struct kind *vendor = &kinds[kind];
    const char *reason = json_text(json_get(listed, "reasons"), vendor->name);
    checkup_add(visit->findings, vendor->runtime, *reason ? HEALTH_ABSENT : HEALTH_OK, vendor->runtime_advice, "%s",
                *reason ? reason : "the runtime finds a GPU");
    check_compiler(visit, kind, !*reason);
    const cJSON *device = NULL;
    cJSON_ArrayForEach (device, json_get(listed, "devices"))
        if (g_str_has_prefix(device->valuestring, vendor->name))
            check_device(visit, device->valuestring, HEALTH_BROKEN,
                         "see that the driver and the compiler know this GPU, or leave it out with --device");
    return !*reason;
}

static void check_devices(const struct visit *visit)
{
    struct shoal_error error;
    g_autoptr(cJSON) listed = measurer_survey(&visit->children, &error);
    bool any_gpu = false;
    for (enum shoal_device_kind kind = SHOAL_HIP; listed && kind <= SHOAL_CUDA; kind++)
        any_gpu |= check_vendor(visit, kind, listed);
    if (!listed)
        checkup_add(visit->findings, "GPUs", HEALTH_BROKEN, "install the GPU's driver and runtime again", "%s",
                    error.text);
    if (check_compiler(visit, SHOAL_CPU, !any_gpu))
        check_device(visit, "cpu", any_gpu ? HEALTH_ABSENT : HEALTH_BROKEN, kinds[SHOAL_CPU].compiler_advice);
}

/* Asking for the stock of no code passes TLS, the token, the protocol's version and the database, and changes nothing.
 */
static void check_coordinator(const struct visit *visit, const struct options *options, char *url)
{
    struct shoal_error error;
    const struct link_options way = {(char *[]){url, NULL}, options->authority, options->token_file};
    struct link *link = link_new(&way, visit->children.stop, &error);
    g_autofree char *agent = g_uuid_string_random();
    g_autoptr(cJSON) request = message_new(MESSAGE_STOCK, agent);
    g_autoptr(cJSON) reply = NULL;
    cJSON_AddArrayToObject(request, "keys");
    for (int i = 0; link && !reply && i < COORDINATOR_TRIES; i++)
        reply = link_try(link, MESSAGE_STOCK, request, &error);
    if (reply)
        checkup_add(visit->findings, "coordinator", HEALTH_OK, NULL, "%s answers, and lets an agent in", url);
    else
        checkup_add(visit->findings, "coordinator", HEALTH_BROKEN,
                    "see that shoal serve of this version listens there, and give the --ca and --token-file that shoal "
                    "access init made",
                    "%s", error.text);
    link_free(link);
}

static bool check_host(struct visit *visit, const struct options *options, struct shoal_error *error)
{
    if (!child_setup_open(&visit->children, NULL, error))
        return false;
    struct shoal_error cause;
    g_autofree char *cache = folder_home_path("code");
    bool writable = folder_make(cache, 0700, &cause);
    checkup_add(visit->findings, "code cache", writable ? HEALTH_OK : HEALTH_BROKEN,
                "set SHOAL_HOME to a folder that you may write to", "%s", writable ? cache : cause.text);
    /* A cache of its own, so that the compilers have to work. */
    visit->pool = pool_new(&visit->children, &(struct pool_options){.size = 2,
                                                                    .timeout_s = POOL_DEFAULT_TIMEOUT_S,
                                                                    .cache_folder = visit->children.scratch,
                                                                    .cache_bytes = G_MAXINT64});
    check_devices(visit);
    for (char **url = options->coordinators; url && *url; url++)
        check_coordinator(visit, options, *url);
    bool ended = !stop_asked(visit->children.stop) || shoal_fail(error, "interrupted");
    pool_free(visit->pool);
    child_setup_close(&visit->children);
    return ended;
}

enum exit_status command_doctor(const struct options *options, struct shoal_error *error)
{
    g_autoptr(cJSON) findings = cJSON_CreateArray();
    struct visit visit = {.findings = findings, .registry = registry_new(NULL, error)};
    bool sound =
        visit.registry && check_host(&visit, options, error) && checkup_conclude(findings, options->json, error);
    registry_free(visit.registry);
    return sound ? EXIT_DONE : EXIT_FAILED;
}
