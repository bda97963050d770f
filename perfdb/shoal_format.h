/* The layout of a .shoal file, for its reader and its writer. docs/files.md specifies it. */
#ifndef PERFDB_SHOAL_FORMAT_H
#define PERFDB_SHOAL_FORMAT_H

#define FORMAT_MAGIC "\x89SHOAL\r\n"

enum {
    FORMAT_VERSION = 1,
    FORMAT_MAGIC_SIZE = 8,

    /* Offsets in the header. The checksum covers the rest of the header, and the directory. */
    HEADER_VERSION = 8,
    HEADER_CHECKSUM = 12,
    HEADER_FILE_SIZE = 20,
    HEADER_BLOCK_COUNT = 28,
    HEADER_SIZE = 32,

    /* Offsets in a row of the directory. Block 0 holds the texts, and begins with the target's name. */
    ROW_OFFSET = 0,
    ROW_LENGTH = 8,
    ROW_FIRST_KEY = 12,
    ROW_CHECKSUM = 16,
    ROW_SIZE = 24,

    ENTRY_VERIFIED = 1,
    ENTRY_DETERMINISTIC = 2,
};

#endif
