/* The names of MIOpen's algorithms and solvers, and the shapes of its keys. */
#ifndef PERFDB_MIOPEN_NAMES_H
#define PERFDB_MIOPEN_NAMES_H

#include "shoal_description.h"

/* 'F', 'B' or 'W' for an algorithm's name, and 0 for any other text. */
char miopen_algorithm_direction(const char *name);

/* The algorithm under which a find-db lists a solver that is not MIOpen's. */
const char *miopen_foreign_algorithm(char direction);

/* Whether MIOpen may have this convolution solver. Its solvers change with each release, so this goes by the families
 * of their names, and by those that its own files still list although they are long gone. */
bool miopen_has_solver(const char *name);

/* 'F', 'B' or 'W' for what has a find key's fields, even if they describe no problem. Otherwise 0. */
char miopen_key_direction(const char *key);

/* Whether the key begins as a perf key does, and no problem's key. */
bool miopen_is_perf_key(const char *key);

/* False when `key` is no convolution's, or has a suffix whose effect on the perf key is unknown. */
bool miopen_perf_key_of(const char *key, char perf_key[SHOAL_KEY_SIZE]);

#endif
