#include "core/plugin.h"

#include "shoal_description.h"

#include <dlfcn.h>
#include <glib.h>

bool plugin_table(const char *path, const char *name, const void **table, struct shoal_error *error)
{
    /* A bare file name would be looked for among the system's libraries. */
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    void *library = dlopen(absolute, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return shoal_fail(error, "cannot load the plug-in %s", dlerror());
    if (!dlsym(library, "shoal_plugin"))
        return shoal_fail(error, "%s is not a Shoal plug-in: it does not define shoal_plugin", path);
    const int *abi = dlsym(library, name);
    if (abi && *abi != SHOAL_PLUGIN_ABI)
        return shoal_fail(error, "%s was built for plug-in interface %d, and this Shoal has %d", path, *abi,
                          SHOAL_PLUGIN_ABI);
    *table = abi;
    return true;
}
