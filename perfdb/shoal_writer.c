#include "perfdb/shoal_writer.h"

#include "core/hash.h"
#include "perfdb/shoal_format.h"

#include <stdlib.h>
#include <string.h>

/* A block ends at the first new key past this size. A lookup scans one block. */
enum {
    BLOCK_BYTES = 1024
};

struct block {
    GString *bytes;
    size_t first_key;
};

struct writer {
    GArray *blocks;      /* of struct block; the first holds the texts */
    GHashTable *offsets; /* text -> its offset in the first block */
};

static void put_fixed(GString *bytes, uint64_t value, int size)
{
    for (int i = 0; i < size; i++)
        g_string_append_c(bytes, (char)(value >> (8 * i)));
}

static void put_number(GString *bytes, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        put_fixed(bytes, value | 0x80, 1);
    put_fixed(bytes, value, 1);
}

static void put_float(GString *bytes, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    put_fixed(bytes, bits, 4);
}

static size_t text_offset(struct writer *writer, const char *text)
{
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(writer->offsets, text, NULL, &known))
        return GPOINTER_TO_SIZE(known);
    GString *texts = g_array_index(writer->blocks, struct block, 0).bytes;
    size_t offset = texts->len;
    g_string_append_len(texts, text, (gssize)strlen(text) + 1);
    g_hash_table_insert(writer->offsets, g_strdup(text), GSIZE_TO_POINTER(offset));
    return offset;
}

static GString *begin_block(struct writer *writer, size_t first_key)
{
    struct block block = {g_string_new(NULL), first_key};
    g_array_append_val(writer->blocks, block);
    return block.bytes;
}

static void put_entry(struct writer *writer, GString *bytes, const char *previous_key, const struct perfdb_entry *entry)
{
    size_t shared = 0;
    while (previous_key[shared] && previous_key[shared] == entry->key[shared])
        shared++;
    put_number(bytes, shared);
    put_number(bytes, strlen(entry->key) - shared);
    g_string_append(bytes, entry->key + shared);
    const char *const texts[] = {entry->solver, entry->solver_version, entry->config, entry->compiler, entry->model};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        put_number(bytes, text_offset(writer, texts[i]));
    put_float(bytes, entry->time_ms);
    put_float(bytes, entry->default_ms);
    put_number(bytes, entry->workspace);
    put_number(bytes, (entry->verified ? ENTRY_VERIFIED : 0U) | (entry->deterministic ? ENTRY_DETERMINISTIC : 0U));
}

static int compare_entries(const void *left, const void *right)
{
    const struct perfdb_entry *a = left;
    const struct perfdb_entry *b = right;
    int order = strcmp(a->key, b->key);
    if (order == 0)
        order = (a->time_ms > b->time_ms) - (a->time_ms < b->time_ms);
    return order != 0 ? order : strcmp(a->solver, b->solver);
}

/* Frees the blocks' bytes. */
static GBytes *assemble(GArray *blocks)
{
    g_autoptr(GString) directory = g_string_new(NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    size_t start = HEADER_SIZE + (size_t)blocks->len * ROW_SIZE;
    for (guint i = 0; i < blocks->len; i++) {
        const struct block *block = &g_array_index(blocks, struct block, i);
        put_fixed(directory, start + body->len, 8);
        put_fixed(directory, block->bytes->len, 4);
        put_fixed(directory, block->first_key, 4);
        put_fixed(directory, hash_bytes(block->bytes->str, block->bytes->len), 8);
        g_string_append_len(body, block->bytes->str, (gssize)block->bytes->len);
        g_string_free(block->bytes, TRUE);
    }
    g_autoptr(GString) covered = g_string_new(NULL);
    put_fixed(covered, start + body->len, 8);
    put_fixed(covered, blocks->len, 4);
    g_string_append_len(covered, directory->str, (gssize)directory->len);

    GString *file = g_string_new(FORMAT_MAGIC);
    put_fixed(file, FORMAT_VERSION, 4);
    put_fixed(file, hash_bytes(covered->str, covered->len), 8);
    g_string_append_len(file, covered->str, (gssize)covered->len);
    g_string_append_len(file, body->str, (gssize)body->len);
    return g_string_free_to_bytes(file);
}

GBytes *shoal_writer_encode(const char *target, const struct perfdb_entry *entries, size_t count)
{
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(struct block));
    g_autoptr(GHashTable) offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct writer writer = {blocks, offsets};
    begin_block(&writer, 0);
    text_offset(&writer, target);

    g_autofree struct perfdb_entry *sorted = g_memdup2(entries, count * sizeof *entries);
    if (count > 0)
        qsort(sorted, count, sizeof *sorted, compare_entries);
    GString *bytes = NULL;
    const char *previous_key = "";
    for (size_t i = 0; i < count; i++) {
        if (!bytes || (bytes->len >= BLOCK_BYTES && strcmp(previous_key, sorted[i].key) != 0)) {
            bytes = begin_block(&writer, text_offset(&writer, sorted[i].key));
            previous_key = "";
        }
        put_entry(&writer, bytes, previous_key, &sorted[i]);
        previous_key = sorted[i].key;
    }
    return assemble(blocks);
}
