# The MIOpen engine, in both programs.
target_sources(coordinator PRIVATE
    coordinator/cli/engine_options.c coordinator/store/kernels.c coordinator/store/records.c)
target_sources(agent PRIVATE
    agent/turn.c
    agent/miopen/driver.c agent/miopen/environment.c agent/miopen/inquiry.c agent/miopen/job.c agent/miopen/keeper.c
    agent/miopen/process.c agent/miopen/run.c agent/miopen/solo.c agent/miopen/survey.c agent/miopen/transcript.c
    agent/miopen/upload.c)
