/* What runs beside a config's own kernels when it is timed. Results are comparable only while these stay as they are.
 */
#include "agent/measure/timer_arguments.h"

/* Each step waits for the one before, so its time follows the clock and nothing else. */
SHOAL_KERNEL(spin, struct timer_spin)
{
    SHOAL_EACH (once, 1) {
        unsigned state = 1;
        for (int step = 0; step < arguments.steps; step++)
            state = state * state + 12345;
        *(unsigned *)buffers.workspace = state;
    }
}

/* Leaves the caches full of changed lines, as a network's previous layer does. With clean ones a kernel would write
 * nothing back, and could be faster than when it is warm. */
SHOAL_KERNEL(sweep, struct timer_sweep)
{
    SHOAL_EACH (line, arguments.lines)
        ((unsigned *)buffers.workspace)[line * (TIMER_LINE_BYTES / 4)]++;
}
