#ifndef COORDINATOR_CLI_KEY_ARGUMENT_H
#define COORDINATOR_CLI_KEY_ARGUMENT_H

/* A key from the command line, spelt as Shoal stores it. What is no convolution's key only loses the blanks around it.
 * Free it with g_free. */
char *key_argument(const char *typed);

#endif
