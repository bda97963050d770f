#include "kernels/device/compiler.h"

#include "core/hash.h"
#include "kernels/device/cpu_compiler.h"
#include "kernels/device/gpu_compiler.h"
#include "perfdb/entry.h"

#include <inttypes.h>
#include <string.h>

void compiler_options(const struct shoal_target *target, struct compiler_options *options)
{
    bool cpu = target->kind == SHOAL_CPU;
    const char *const *fixed = cpu ? cpu_compiler_options : vendor_of(target->kind)->compiler_options;
    *options = (struct compiler_options){.items = {options->architecture}};
    snprintf(options->architecture, sizeof options->architecture, "%s%s",
             cpu ? "-march=" : vendor_of(target->kind)->architecture_option, target->architecture);
    for (int i = 0; fixed[i]; i++)
        options->items[i + 1] = fixed[i];
}

void compiler_code_name(const struct shoal_target *target, const char *source, char name[CODE_NAME_SIZE])
{
    struct compiler_options options;
    compiler_options(target, &options);
    uint64_t hash = hash_bytes(source, strlen(source) + 1);
    for (int i = 0; options.items[i]; i++)
        hash = hash_more(hash, options.items[i], strlen(options.items[i]) + 1);
    snprintf(name, CODE_NAME_SIZE, PERFDB_OWN_KERNEL "%016" PRIx64, hash);
}

bool compiler_name(enum shoal_device_kind kind, char name[COMPILER_NAME_SIZE], struct shoal_error *error)
{
    return kind == SHOAL_CPU ? cpu_compiler_name(name, error) : gpu_compiler_name(vendor_of(kind), name, error);
}

bool compiler_compile(const struct shoal_target *target, const char *source, struct code *code,
                      struct shoal_error *error)
{
    struct compiler_options options;
    compiler_options(target, &options);
    *code = (struct code){0};
    if (target->kind == SHOAL_CPU)
        return cpu_compiler_compile(options.items, source, code, error);
    return gpu_compiler_compile(vendor_of(target->kind), options.items, source, code, error);
}
