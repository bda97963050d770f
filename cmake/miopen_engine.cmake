# The MIOpen engine, in both programs.
target_sources(coordinator PRIVATE coordinator/cli/engine_options.c)
