#include "agent/compile/code_cache.h"

#include "core/folder.h"
#include "kernels/device/compiler.h"

#include <string.h>

enum {
    HASH_LENGTH = 64
};

static void add_text(GChecksum *checksum, const char *text)
{
    g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
}

char *code_cache_key(const struct shoal_target *target, const char *compiler, const char *source)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    struct compiler_options options;
    compiler_options(target, &options);
    add_text(checksum, compiler);
    for (int i = 0; options.items[i]; i++)
        add_text(checksum, options.items[i]);
    add_text(checksum, source);
    return g_strdup(g_checksum_get_string(checksum));
}

GBytes *code_cache_get(const char *folder, const char *key)
{
    g_autofree char *path = g_build_filename(folder, key, NULL);
    g_autofree char *contents = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &contents, &size, NULL) || size <= HASH_LENGTH)
        return NULL;
    g_autoptr(GBytes) code = g_bytes_new(contents + HASH_LENGTH, size - HASH_LENGTH);
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, code);
    return memcmp(hash, contents, HASH_LENGTH) == 0 ? g_steal_pointer(&code) : NULL;
}

bool code_cache_put(const char *folder, const char *key, GBytes *code, struct shoal_error *error)
{
    g_autofree char *path = g_build_filename(folder, key, NULL);
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, code);
    g_autoptr(GString) contents = g_string_new(hash);
    g_string_append_len(contents, g_bytes_get_data(code, NULL), (gssize)g_bytes_get_size(code));
    return folder_make(folder, 0700, error) && file_replace(path, contents->str, contents->len, error);
}
