/* Adds up the time that a device spends measuring. One thread starts and stops it, and any may read it. */
#ifndef CORE_STOPWATCH_H
#define CORE_STOPWATCH_H

struct stopwatch;

struct stopwatch *stopwatch_new(void);
void stopwatch_free(struct stopwatch *stopwatch);

/* These take NULL, for work that nobody counts. */
void stopwatch_start(struct stopwatch *stopwatch);
void stopwatch_stop(struct stopwatch *stopwatch);

/* With the stretch that is under way, which can last for hours. */
double stopwatch_seconds(struct stopwatch *stopwatch);

#endif
