/* A device holds memory, loads code objects, and runs and times plans. */
#ifndef KERNELS_DEVICE_DEVICE_H
#define KERNELS_DEVICE_DEVICE_H

#include "kernels/device/seat.h"
#include "shoal_plugin.h"

/* What kernels receive as struct shoal_buffers. */
struct buffers {
    void *tensors[SHOAL_MAX_TENSORS];
    void *workspace;
};

/* What one launch receives of the plan's buffers. */
struct buffers device_place_buffers(const struct buffers *buffers, const struct shoal_launch *launch);

enum run_status {
    RUN_DONE,
    RUN_REFUSED, /* a launch did not start; the device can go on */
    RUN_FAULTED, /* the device is of no more use to this process */
};

struct device;
struct module;

/* A plan, with the kernel of each launch. Free `kernels` with free. */
struct bound_plan {
    const struct shoal_plan *plan;
    void **kernels;
};

struct work {
    struct module *module;
    const struct shoal_plan *plan;
    const struct buffers *buffers;
};

enum {
    DEVICE_MOST_SAMPLES = 8
};

/* Samples of some work's time, with no wait for the host between them. */
struct series {
    int samples;
    int repeats;               /* runs in a sample, one after another */
    bool warm_up;              /* a sample that is not timed comes first */
    const struct work *before; /* runs before each sample, and is not timed. May be NULL */
};

/* All but `launch` block until their work is done. On the cpu device a kernel's fault ends the process. */
struct device_operations {
    /* Any thread may use these, once it has taken the device's seat. No two may find kernels in one module at once. */
    bool (*take_seat)(struct device *device, struct seat seat, struct seat *before, struct shoal_error *error);
    struct module *(*load)(struct device *device, const void *code, size_t size, struct shoal_error *error);
    bool (*unload)(struct device *device, struct module *module, struct shoal_error *error);
    bool (*find_kernel)(struct device *device, struct module *module, const struct shoal_launch *launch, void **kernel,
                        struct shoal_error *error);
    bool (*launch)(struct device *device, const struct bound_plan *bound, const struct buffers *buffers, void *stream,
                   struct shoal_error *error);
    bool (*wait)(struct device *device, void *stream, struct shoal_error *error);
    bool (*read)(struct device *device, void *host, const void *memory, size_t size, struct shoal_error *error);

    /* These are for the thread that called `device_open`. */
    bool (*capacity)(struct device *device, size_t *bytes, struct shoal_error *error); /* for new allocations */
    void *(*allocate)(struct device *device, size_t size, struct shoal_error *error);
    bool (*release)(struct device *device, void *memory, size_t size, struct shoal_error *error);
    bool (*fill)(struct device *device, void *memory, int byte, size_t size, struct shoal_error *error);
    /* Gives the mean time of a run in each sample. */
    enum run_status (*run)(struct device *device, const struct work *work, const struct series *series, double *ms,
                           struct shoal_error *error);
};

struct device {
    const struct device_operations *operations;
    struct shoal_target target;
    struct seat seat;
    char model[256], driver[128];
    size_t memory; /* in all, in bytes */
    size_t cache;  /* no smaller than its largest */
    bool replays;  /* it records repeated runs, and then needs no host to launch them */
};

enum run_status device_run_once(struct device *device, const struct work *work, double *ms, struct shoal_error *error);

/* A thread that has another device takes this one's seat for a while. `device_leave` gives `succeeded`, unless it fails
 * itself, and keeps the first error. */
bool device_enter(struct device *device, struct seat *before, struct shoal_error *error);
bool device_leave(struct device *device, struct seat before, bool succeeded, struct shoal_error *error);

/* Free `bound->kernels` even when it fails. */
bool device_bind(struct device *device, struct module *module, const struct shoal_plan *plan, struct bound_plan *bound,
                 struct shoal_error *error);

/* Free it with free. It changes nothing about the thread. A GPU context is given back only by the end of the process.
 */
struct device *device_attach(const char *name, struct shoal_error *error);

/* The same, but this thread takes its seat, and can hold memory on it and time plans. */
struct device *device_open(const char *name, struct shoal_error *error);

/* How many GPUs a vendor's runtime shows. 0, with the reason, when it is absent or shows none. */
int device_count(enum shoal_device_kind kind, struct shoal_error *reason);

#endif
