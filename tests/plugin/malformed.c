/* A plug-in that is refused before any of its functions is called. MISTAKE is a statement that spoils its tables. */
#include "shoal_plugin.h"

#define UNCALLED ((void *)abort)

static const char *names[SHOAL_MAX_DIMENSIONS + 2];
static struct shoal_description description = {"odd", names, UNCALLED, UNCALLED, UNCALLED, .cost = UNCALLED};
static struct shoal_operator operation = {&description, UNCALLED, .reference = UNCALLED};
static struct shoal_solver solver = {"odd", "odd", .plan = UNCALLED};

SHOAL_PLUGIN_OF(description, operation, &solver);

#ifdef MISTAKE
__attribute__((constructor)) static void spoil(void)
{
    for (int i = 0; i < SHOAL_MAX_DIMENSIONS; i++)
        names[i] = "size";
    MISTAKE;
}
#endif
