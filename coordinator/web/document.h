/* The dashboard as one HTML document, which may load nothing and run no script but its own. */
#ifndef COORDINATOR_WEB_DOCUMENT_H
#define COORDINATOR_WEB_DOCUMENT_H

#include "core/json.h"

/* With a `report` it shows that, and else it asks the API. Free it with g_free. */
char *document_text(const cJSON *report);

#endif
