/* What a perf-db holds. The texts and bytes belong to whoever filled it, and a text that is absent is "". */
#ifndef PERFDB_ENTRY_H
#define PERFDB_ENTRY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One solver on one problem. */
struct perfdb_entry {
    const char *key; /* a problem's, or a perf key where MIOpen's params are all that is known */
    const char *solver, *solver_version;
    const char *config;           /* MIOpen calls it params */
    const char *algorithm;        /* MIOpen's name. An entry of MIOpen's has one exactly if a find-db lists it */
    const char *compiler, *model; /* what the times were measured with */
    uint64_t workspace;
    uint64_t occurrences; /* of the problem in its list; 0 when there was none */
    float time_ms;        /* not measured, unless it is above 0 */
    float default_ms;     /* 0 when the default config has no time */
    float spread;
    uint32_t rank; /* while files are merged, that of its file */
    bool miopen;   /* the solver is MIOpen's, or came from one of its files */
    bool deterministic, verified, has_spread, disturbed, cold;
};

#define PERFDB_EMPTY_ENTRY                                                                                             \
    ((struct perfdb_entry){                                                                                            \
        .key = "", .solver = "", .solver_version = "", .config = "", .algorithm = "", .compiler = "", .model = ""})

/* Some sizes of a range, which the results of one tuned problem serve. core/range.h has the form of the texts. */
struct perfdb_interval {
    const char *range; /* "KEY batch=1:256" */
    const char *sizes; /* "batch=12:22" */
    const char *key;
};

/* How the names of the code objects of Shoal's own solvers begin. Their arguments name the compiler. */
#define PERFDB_OWN_KERNEL "shoal-"

/* A code object, as a row of MIOpen's kernel db has it. The name and the arguments identify it. */
struct perfdb_kernel {
    const char *name, *arguments;
    const char *hash;           /* MD5 of the uncompressed bytes, in hexadecimal */
    uint64_t uncompressed_size; /* of a blob that is a bzip2 stream; 0 for one that is stored raw */
    const void *blob;
    size_t blob_size;
};

#endif
