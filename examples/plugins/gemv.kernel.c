/* y = A x. The host includes this file for the structure, and Shoal compiles it for the device. */
struct gemv {
    long long rows, columns;
};

#ifdef SHOAL_KERNEL
#define TERM(row, column) ((double)((float *)buffers.tensors[0])[(row)*arguments.columns + (column)] * x[column])

SHOAL_KERNEL(reference, struct gemv)
{
    const float *x = (const float *)buffers.tensors[1];
    SHOAL_EACH (row, arguments.rows) {
        for (long long i = 0; i < arguments.columns; i++) {
            ((double *)buffers.tensors[2])[row] += TERM(row, i);
            ((float *)buffers.workspace)[row] += (float)(TERM(row, i) < 0 ? -TERM(row, i) : TERM(row, i));
        }
    }
}

SHOAL_KERNEL(gemv, struct gemv)
{
    const float *x = (const float *)buffers.tensors[1];
    SHOAL_EACH (row, arguments.rows) {
        const float *a = (const float *)buffers.tensors[0] + row * arguments.columns;
        float sums[LANES] = {0}, sum = 0;
        long long i = 0;
        for (; i + LANES <= arguments.columns; i += LANES)
            for (int lane = 0; lane < LANES; lane++)
                sums[lane] += a[i + lane] * x[i + lane];
        for (int lane = 0; lane < LANES; lane++)
            sum += sums[lane] + (i + lane < arguments.columns ? a[i + lane] * x[i + lane] : 0);
        ((float *)buffers.tensors[2])[row] = sum;
    }
}
#endif
