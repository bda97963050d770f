/* What a file's name says: its format, and often its target and MIOpen's version. */
#ifndef PERFDB_FILE_NAME_H
#define PERFDB_FILE_NAME_H

#include "shoal_error.h"

enum file_format {
    FILE_SHOAL,
    FILE_FIND_DB,
    FILE_PERF_DB,
    FILE_PERF_DB_SQLITE,
    FILE_KERNEL_DB,
    FILE_CSV,
    FILE_FORMATS,
};

/* A text that the name lacks is empty. */
struct file_name {
    enum file_format format;
    bool user, opencl;
    char target[40];
    char version[96];    /* of a user file, as in 3_5_1_e8713f2b2e */
    char compression[8]; /* one of `compress_endings` */
    size_t stem_length;  /* of the path, without what differs between a find-db and the perf-db beside it */
};

/* As --format has it. */
const char *file_format_name(enum file_format format);

/* What such a file holds, for a message. */
const char *file_format_contents(enum file_format format);

/* Fails if the ending is none of the formats'. */
bool file_name_read(const char *path, struct file_name *name, struct shoal_error *error);

/* As MIOpen looks for it. Free it with g_free. */
char *file_name_write(const struct file_name *name);

/* A file's target is a target, or an AMD architecture alone, as MIOpen names some files. */
bool file_target_check(const char *target, struct shoal_error *error);

/* Whether it has the form of a version in a user file's name. */
bool file_version_check(const char *version, struct shoal_error *error);

#endif
