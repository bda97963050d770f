/* A problem's buffers, as its operator declares them. */
#ifndef KERNELS_SIGNATURE_H
#define KERNELS_SIGNATURE_H

#include "shoal_plugin.h"

/* Asks the operator, and checks its answer. The other functions take a signature that has passed. */
bool signature_of(const struct shoal_operator *operation, const void *problem, struct shoal_signature *signature,
                  struct shoal_error *error);

size_t signature_bytes(const struct shoal_signature *signature, int tensor);

/* Whether it is the output, or the output's size. */
bool signature_writes(const struct shoal_signature *signature, int tensor);

/* Of an output whose size depends on the data. */
int64_t signature_most_rows(const struct shoal_signature *signature);

#endif
