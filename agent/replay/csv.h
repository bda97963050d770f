/* Recorded times as CSV: a header that names `key`, `time_ms` and the parameters, then a row for each trial. */
#ifndef AGENT_REPLAY_CSV_H
#define AGENT_REPLAY_CSV_H

#include "agent/replay/recording.h"
#include "agent/replay/scanner.h"

bool csv_read(struct scanner *scanner, struct recording *recording, struct shoal_error *error);

/* Makes a field's text into JSON: a number if it is one, else a string. */
void csv_field_to_json(GString *field);

#endif
