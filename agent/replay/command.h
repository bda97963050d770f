/* The command line of shoal-agent replay. */
#ifndef AGENT_REPLAY_COMMAND_H
#define AGENT_REPLAY_COMMAND_H

/* `argv[0]` is "replay". Returns the exit status. */
int replay_command(int argc, char **argv);

#endif
