/* Where HTTP is served. */
#ifndef COORDINATOR_WEB_ADDRESS_H
#define COORDINATOR_WEB_ADDRESS_H

#include "shoal_error.h"

/* Of HOST:PORT, with an IPv6 address in brackets. It says nothing of whether the host exists. */
bool address_check(const char *text, struct shoal_error *error);

/* Whether HOST or HOST:PORT can be reached from this host only, by its text alone. */
bool address_is_loopback(const char *text);

/* A listening socket, or -1. `*bound` is the text with the port that it got; free it with g_free. */
int address_listen(const char *text, char **bound, struct shoal_error *error);

#endif
