/* Keeps the compilers busy for a GPU's next jobs, from a thread of its own. A job's trials take less time than one
 * compilation, so a job that began its own would leave both the GPU and most compilers idle.
 *
 * A job's defaults are compiled as soon as it is in sight. Its search is rehearsed when it is near, with the lessons
 * that there are by then. */
#ifndef AGENT_JOB_PREVIEW_H
#define AGENT_JOB_PREVIEW_H

#include "agent/job/job.h"

struct preview;

/* Both must outlive it. */
struct preview *preview_new(const struct job_tools *tools, const struct toolchain *toolchain);
void preview_free(struct preview *preview);

/* The device has begun this job. The caller frees the `neighbours`. Never blocks. */
struct foresight preview_follow(struct preview *preview, const cJSON *job);

/* The key of the job that the device will get next, if that needs measuring and the last such guess was right; else
 * NULL. Free it with g_free. */
char *preview_next_key(struct preview *preview);

#endif
