/* Tells a sick device from a bad job. */
#ifndef AGENT_JOB_SELF_TEST_H
#define AGENT_JOB_SELF_TEST_H

#include "agent/job/job.h"

/* Verifies a built-in solver's default config on a small problem, which every sound device gets right. */
bool self_test_run(const struct job_tools *tools, struct shoal_error *error);

#endif
