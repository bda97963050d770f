#include "perfdb/shoal_reader.h"

#include "core/error.h"
#include "core/hash.h"
#include "perfdb/shoal_format.h"
#include "shoal_description.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Bytes that are being read. A read past the end gives zeros and sets `broken`. */
struct cursor {
    const unsigned char *at, *end;
    bool broken;
};

struct shoal_reader {
    char *path;
    unsigned char *map;
    size_t size;
    uint32_t block_count;
    atomic_bool *checked; /* for each block */
    struct cursor texts;
};

static uint64_t little_endian(const unsigned char *bytes, int size)
{
    uint64_t value = 0;
    for (int i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << (8 * i);
    return value;
}

static uint64_t row_field(const struct shoal_reader *reader, uint32_t block, int offset, int size)
{
    return little_endian(reader->map + HEADER_SIZE + (size_t)block * ROW_SIZE + offset, size);
}

static bool damaged(const struct shoal_reader *reader, const char *how, struct shoal_error *error)
{
    return shoal_fail(error, "%s is damaged: %s", reader->path, how);
}

static bool open_block(struct shoal_reader *reader, uint32_t block, struct cursor *cursor, struct shoal_error *error)
{
    uint64_t offset = row_field(reader, block, ROW_OFFSET, 8);
    uint64_t length = row_field(reader, block, ROW_LENGTH, 4);
    if (offset > reader->size || length > reader->size - offset)
        return damaged(reader, "a block lies outside the file", error);
    *cursor = (struct cursor){reader->map + offset, reader->map + offset + length, false};
    if (!reader->checked[block] && hash_bytes(cursor->at, length) != row_field(reader, block, ROW_CHECKSUM, 8))
        return damaged(reader, "a block does not match its checksum", error);
    reader->checked[block] = true;
    return true;
}

static bool map_file(struct shoal_reader *reader, struct shoal_error *error)
{
    int file = open(reader->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return fail_errno(error, "cannot open %s", reader->path);
    struct stat status;
    bool mapped = fstat(file, &status) == 0 || fail_errno(error, "cannot read %s", reader->path);
    if (mapped && (!S_ISREG(status.st_mode) || status.st_size < HEADER_SIZE))
        mapped = shoal_fail(error, "%s is not a .shoal file, or is cut short: it has no header", reader->path);
    if (mapped) {
        void *map = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
        mapped = map != MAP_FAILED || fail_errno(error, "cannot map %s", reader->path);
        reader->map = mapped ? map : NULL;
        reader->size = (size_t)status.st_size;
    }
    close(file);
    return mapped;
}

static bool read_header(struct shoal_reader *reader, struct shoal_error *error)
{
    const unsigned char *header = reader->map;
    if (memcmp(header, FORMAT_MAGIC, FORMAT_MAGIC_SIZE) != 0)
        return shoal_fail(error, "%s is not a .shoal file", reader->path);
    uint64_t version = little_endian(header + HEADER_VERSION, 4);
    if (version != FORMAT_VERSION)
        return shoal_fail(error, "%s has format version %" PRIu64 ", and this Shoal reads version %d", reader->path,
                          version, FORMAT_VERSION);
    uint64_t size = little_endian(header + HEADER_FILE_SIZE, 8);
    if (size != reader->size)
        return shoal_fail(error, "%s is cut short or damaged: it has %zu bytes, and its header says %" PRIu64,
                          reader->path, reader->size, size);
    reader->block_count = (uint32_t)little_endian(header + HEADER_BLOCK_COUNT, 4);
    uint64_t end = HEADER_SIZE + (uint64_t)reader->block_count * ROW_SIZE;
    if (reader->block_count == 0 || end > size ||
        hash_bytes(header + HEADER_FILE_SIZE, end - HEADER_FILE_SIZE) != little_endian(header + HEADER_CHECKSUM, 8))
        return damaged(reader, "its header does not match its checksum", error);
    reader->checked = calloc(reader->block_count, sizeof *reader->checked);
    if (!reader->checked)
        return fail_errno(error, "cannot open %s", reader->path);
    if (!open_block(reader, 0, &reader->texts, error))
        return false;
    return (reader->texts.at < reader->texts.end && reader->texts.end[-1] == '\0') ||
           damaged(reader, "its last text has no end", error);
}

struct shoal_reader *shoal_reader_open(const char *path, struct shoal_error *error)
{
    struct shoal_reader *reader = calloc(1, sizeof *reader);
    if (!reader || !(reader->path = strdup(path)))
        error_set_errno(error, "cannot open %s", path);
    else if (map_file(reader, error) && read_header(reader, error))
        return reader;
    shoal_reader_close(reader);
    return NULL;
}

void shoal_reader_close(struct shoal_reader *reader)
{
    if (!reader)
        return;
    if (reader->map)
        munmap(reader->map, reader->size);
    free(reader->checked);
    free(reader->path);
    free(reader);
}

const char *shoal_reader_target(const struct shoal_reader *reader)
{
    return (const char *)reader->texts.at;
}

bool shoal_reader_check(struct shoal_reader *reader, struct shoal_error *error)
{
    struct cursor cursor;
    for (uint32_t block = 0; block < reader->block_count; block++)
        if (!open_block(reader, block, &cursor, error))
            return false;
    return true;
}

static uint64_t take_fixed(struct cursor *cursor, int size)
{
    if (cursor->end - cursor->at < size) {
        cursor->broken = true;
        return 0;
    }
    cursor->at += size;
    return little_endian(cursor->at - size, size);
}

static uint64_t take_number(struct cursor *cursor)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint64_t byte = take_fixed(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->broken = true;
    return 0;
}

static float take_float(struct cursor *cursor)
{
    uint32_t bits = (uint32_t)take_fixed(cursor, 4);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* NULL when the offset is outside the texts. */
static const char *text_at(const struct shoal_reader *reader, uint64_t offset)
{
    return offset < (uint64_t)(reader->texts.end - reader->texts.at) ? (const char *)reader->texts.at + offset : NULL;
}

static const char *take_text(const struct shoal_reader *reader, struct cursor *cursor)
{
    const char *text = text_at(reader, take_number(cursor));
    cursor->broken |= !text;
    return text;
}

/* `key` holds the block's previous key, with which this one shares its beginning. */
static void take_key(struct cursor *cursor, char key[SHOAL_KEY_SIZE])
{
    uint64_t shared = take_number(cursor);
    uint64_t rest = take_number(cursor);
    if (shared > strlen(key) || rest >= SHOAL_KEY_SIZE - shared || rest > (uint64_t)(cursor->end - cursor->at)) {
        cursor->broken = true;
        return;
    }
    memcpy(key + shared, cursor->at, rest);
    key[shared + rest] = '\0';
    cursor->at += rest;
}

static void take_entry(const struct shoal_reader *reader, struct cursor *cursor, struct perfdb_entry *entry)
{
    entry->solver = take_text(reader, cursor);
    entry->solver_version = take_text(reader, cursor);
    entry->config = take_text(reader, cursor);
    entry->compiler = take_text(reader, cursor);
    entry->model = take_text(reader, cursor);
    entry->time_ms = take_float(cursor);
    entry->default_ms = take_float(cursor);
    entry->workspace = take_number(cursor);
    uint64_t flags = take_number(cursor);
    entry->verified = (flags & ENTRY_VERIFIED) != 0;
    entry->deterministic = (flags & ENTRY_DETERMINISTIC) != 0;
}

/* The last block whose first key is not after `key`; 0 when there is none. */
static bool choose_block(const struct shoal_reader *reader, const char *key, uint32_t *block, struct shoal_error *error)
{
    uint32_t low = 0;
    uint32_t high = reader->block_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        const char *first = text_at(reader, row_field(reader, middle, ROW_FIRST_KEY, 4));
        if (!first)
            return damaged(reader, "a block has no first key", error);
        if (strcmp(first, key) <= 0)
            low = middle;
        else
            high = middle;
    }
    *block = low;
    return true;
}

bool shoal_reader_find(struct shoal_reader *reader, const char *key,
                       void (*visit)(const struct perfdb_entry *entry, void *data), void *data,
                       struct shoal_error *error)
{
    uint32_t block = 0;
    struct cursor cursor = {0};
    if (!choose_block(reader, key, &block, error) || (block > 0 && !open_block(reader, block, &cursor, error)))
        return false;
    char current[SHOAL_KEY_SIZE] = "";
    while (cursor.at != cursor.end) {
        struct perfdb_entry entry = {.key = key};
        take_key(&cursor, current);
        take_entry(reader, &cursor, &entry);
        if (cursor.broken)
            return damaged(reader, "an entry is malformed", error);
        int order = strcmp(current, key);
        if (order > 0)
            break;
        if (order == 0)
            visit(&entry, data);
    }
    return true;
}
