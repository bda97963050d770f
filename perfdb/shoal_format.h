/* The layout of a .shoal file, for its reader and its writer. docs/files.md specifies it. */
#ifndef PERFDB_SHOAL_FORMAT_H
#define PERFDB_SHOAL_FORMAT_H

#define FORMAT_MAGIC "\x89SHOAL\r\n"

enum section {
    SECTION_KINDS,
    SECTION_TEXTS,
    SECTION_BUCKETS,
    SECTION_RECORDS,
    SECTION_INTERVALS,
    SECTION_KERNELS,
    SECTION_CODE,
    SECTIONS,
};

enum {
    FORMAT_VERSION = 1,
    FORMAT_MAGIC_SIZE = 8,
    FORMAT_BLOCK_SIZE = 1 << 14,
    FORMAT_TAG_SHIFT = 40, /* a record's tag is the byte of its key's hash from this bit on */

    /* Offsets in the header. The checksum covers what follows it there. */
    HEADER_VERSION = 8,
    HEADER_CHECKSUM = 12,
    HEADER_FLAGS = 20,
    HEADER_FILE_SIZE = 24,
    HEADER_SECTION_ENDS = 32,
    HEADER_SIZE = HEADER_SECTION_ENDS + 8 * SECTIONS,

    FILE_OPENCL = 1,

    KIND_VERIFIED = 1 << 0,
    KIND_DETERMINISTIC = 1 << 1,
    KIND_MIOPEN = 1 << 2,
    KIND_DISTURBED = 1 << 3,
    KIND_COLD = 1 << 4,
    KIND_HAS_CONFIG = 1 << 5,
    KIND_HAS_DEFAULT = 1 << 6,
    KIND_HAS_SPREAD = 1 << 7,
    KIND_HAS_OCCURRENCES = 1 << 8,
};

#endif
