#ifndef KERNELS_DEVICE_SEAT_H
#define KERNELS_DEVICE_SEAT_H

/* What makes a GPU the current one of a thread: CUDA's context, or HIP's number. */
struct seat {
    void *context;
    int device;
};

#endif
