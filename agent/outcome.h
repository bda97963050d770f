/* How a trial ends. */
#ifndef AGENT_OUTCOME_H
#define AGENT_OUTCOME_H

enum outcome {
    OUTCOME_OK,
    OUTCOME_COMPILE_ERROR,
    OUTCOME_LAUNCH_ERROR,
    OUTCOME_FAULT,
    OUTCOME_TIMEOUT,
    OUTCOME_WRONG_OUTPUT,
    OUTCOME_TOO_SLOW,
};

static inline const char *outcome_name(enum outcome outcome)
{
    static const char *const names[] = {"ok",      "compile_error", "launch_error", "fault",
                                        "timeout", "wrong_output",  "too_slow"};
    return names[outcome];
}

#endif
