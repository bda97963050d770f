#include "kernels/device/vendor.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>

const struct vendor *vendor_of(enum shoal_device_kind kind)
{
    return kind == SHOAL_HIP ? &hip_vendor : &cuda_vendor;
}

/* An application's streams belong to the release that it has loaded, so that one comes first. */
static void *open_library(const char *const *names, const char *usual_folder)
{
    void *library = NULL;
    for (const char *const *name = names; !library && *name; name++)
        library = dlopen(*name, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
    for (; !library && *names; names++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", usual_folder, *names);
        library = dlopen(*names, RTLD_NOW | RTLD_LOCAL);
        if (!library)
            library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
    return library;
}

static bool fill_table(void *library, const char *name, const struct symbol *symbols, void *table,
                       struct shoal_error *error)
{
    if (!library)
        return shoal_fail(error, "%s is not installed, or not on the library path (%s)", name, dlerror());
    for (const struct symbol *symbol = symbols; symbol->name; symbol++) {
        void *address = dlsym(library, symbol->name);
        if (!address)
            return shoal_fail(error, "this version of %s has no %s", name, symbol->name);
        memcpy((char *)table + symbol->offset, &address, sizeof address);
    }
    return true;
}

bool vendor_load_runtime(const struct vendor *vendor, struct gpu_runtime *runtime, struct shoal_error *error)
{
    *runtime = (struct gpu_runtime){.vendor = vendor};
    return fill_table(open_library(vendor->runtime_libraries, vendor->usual_folder), vendor->runtime_name,
                      vendor->runtime_symbols, runtime, error);
}

bool vendor_load_compiler(const struct vendor *vendor, struct gpu_compiler *compiler, struct shoal_error *error)
{
    return fill_table(open_library(vendor->compiler_libraries, vendor->usual_folder), vendor->compiler_name,
                      vendor->compiler_symbols, compiler, error);
}

bool vendor_check(const struct gpu_runtime *runtime, gpu_status status, const char *what, struct shoal_error *error)
{
    return status == 0 ||
           shoal_fail(error, "cannot %s: %s (%d)", what, runtime->vendor->status_name(runtime, status), status);
}
