#ifndef COORDINATOR_INPUT_COMMAND_WRITER_H
#define COORDINATOR_INPUT_COMMAND_WRITER_H

#include "shoal_conv.h"

/* The MIOpenDriver command for exactly this problem, in long flags, which are safe in a shell. NULL when there is none.
 * Free it with g_free. */
char *command_write(const struct shoal_conv *conv, struct shoal_error *error);

#endif
