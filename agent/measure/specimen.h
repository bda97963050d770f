/* What a verifier holds. specimen.c makes it, and verifier.c checks runs against it. */
#ifndef AGENT_MEASURE_SPECIMEN_H
#define AGENT_MEASURE_SPECIMEN_H

#include "agent/measure/check_arguments.h"
#include "agent/measure/verifier.h"

struct input_set {
    struct guarded inputs[SHOAL_MAX_TENSORS]; /* the places of what a run writes are unused */
    struct guarded copies[SHOAL_MAX_TENSORS]; /* of an operator's own inputs */
    struct guarded expected, magnitudes;
    int32_t rows; /* where the size depends on the data */
};

struct verifier {
    struct device *device;
    struct module *checks;
    struct shoal_signature signature;
    bool own_inputs;
    unsigned seed;
    struct guarded written[SHOAL_MAX_TENSORS]; /* the output, and any size */
    struct guarded findings;
    int set_count;
    struct input_set sets[SHOAL_MAX_INPUT_SETS];
};

/* The buffer that a run on the set receives. */
const struct guarded *specimen_tensor(const struct verifier *verifier, int set, int tensor);
struct buffers specimen_buffers(const struct verifier *verifier, int set, void *workspace);

/* How Shoal draws a tensor's values. */
struct check_input specimen_input(const struct verifier *verifier, int set, int tensor);

/* Adds the launch that writes those values, or with `changed` counts the elements that do not have them. */
void specimen_plan_input(const struct verifier *verifier, int set, int tensor, unsigned long long *changed,
                         struct shoal_plan *plan);

bool specimen_run(const struct verifier *verifier, struct module *module, const struct shoal_plan *plan,
                  const struct buffers *buffers, struct shoal_error *error);

/* The size that the last run wrote. */
bool specimen_read_rows(const struct verifier *verifier, int32_t *rows, struct shoal_error *error);

/* "random", "empty" and so on. */
const char *specimen_set_name(const struct verifier *verifier, int set);

#endif
