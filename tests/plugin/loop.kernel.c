/* A loop adds a row of x to its state on each trip, and its scan output has the state after each. It ends after
 * `trips`, or before a row that begins with a negative number. */
enum {
    LOOP_X,
    LOOP_TRIPS,
    LOOP_SCAN,
    LOOP_SIZE,
};

enum loop_fault {
    LOOP_RIGHT,
    LOOP_LITTERS, /* past the valid part, which is allowed */
    LOOP_ONE_TRIP_MORE,
    LOOP_WRONG_WHEN_EMPTY,
    LOOP_WRONG_WHEN_FULL,
    LOOP_WRONG_LAST_ROW,
    LOOP_NO_SIZE,
    LOOP_CHANGES_INPUT,
    LOOP_PAST_THE_BOUND,
};

struct loop {
    long long most_trips, width;
    int fault, set;
    unsigned seed;
};

#ifdef SHOAL_KERNEL
SHOAL_FUNCTION int count_trips(const struct shoal_buffers *buffers, const struct loop *loop)
{
    int trips = 0;
    while (trips < *(int *)buffers->tensors[LOOP_TRIPS] &&
           ((float *)buffers->tensors[LOOP_X])[trips * loop->width] >= 0)
        trips++;
    return trips;
}

SHOAL_KERNEL(reference, struct loop)
{
    const int trips = count_trips(&buffers, &arguments);
    SHOAL_EACH (i, trips * arguments.width) {
        for (long long term = i; term >= 0; term -= arguments.width)
            ((double *)buffers.tensors[LOOP_SCAN])[i] += ((float *)buffers.tensors[LOOP_X])[term];
        ((float *)buffers.workspace)[i] = (float)((double *)buffers.tensors[LOOP_SCAN])[i];
    }
    SHOAL_EACH (once, 1)
        *(int *)buffers.tensors[LOOP_SIZE] = trips;
}

SHOAL_KERNEL(solve, struct loop)
{
    const int trips = count_trips(&buffers, &arguments), fault = arguments.fault;
    const int full = trips == arguments.most_trips;
    float *scan = (float *)buffers.tensors[LOOP_SCAN];
    SHOAL_EACH (column, arguments.width) {
        float state = 0;
        for (long long trip = 0; trip < (fault == LOOP_LITTERS ? arguments.most_trips : trips); trip++) {
            state += ((float *)buffers.tensors[LOOP_X])[trip * arguments.width + column];
            scan[trip * arguments.width + column] = state + (float)(fault == LOOP_WRONG_LAST_ROW && trip == trips - 1);
        }
    }
    SHOAL_EACH (once, fault != LOOP_NO_SIZE) {
        *(int *)buffers.tensors[LOOP_SIZE] = trips + (fault == LOOP_ONE_TRIP_MORE && trips > 0 && !full) +
                                             (fault == LOOP_WRONG_WHEN_EMPTY && trips == 0) -
                                             (fault == LOOP_WRONG_WHEN_FULL && full);
        if (fault == LOOP_CHANGES_INPUT)
            ((float *)buffers.tensors[LOOP_X])[arguments.most_trips * arguments.width - 1] += 1;
        if (fault == LOOP_PAST_THE_BOUND && full)
            scan[trips * arguments.width] = 0;
    }
}

/* Its condition ends it halfway; it has no trips; or it has them all. */
SHOAL_KERNEL(inputs, struct loop)
{
    SHOAL_EACH (i, arguments.most_trips * arguments.width) {
        int stops = arguments.set == 0 && i == arguments.most_trips / 2 * arguments.width;
        ((float *)buffers.tensors[LOOP_X])[i] = stops ? -1 : (float)(shoal_random(arguments.seed, i) >> 16) / 65536;
        if (i == 0)
            *(int *)buffers.tensors[LOOP_TRIPS] = arguments.set == 1 ? 0 : (int)arguments.most_trips;
    }
}
#endif
