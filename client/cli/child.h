/* Runs a command with its output recorded. Once in a process. */
#pragma once

#include "transcript.h"

struct child {
    char **command;
    uint32_t attempt; /* becomes its FIRN_ATTEMPT */
    bool echo;        /* pass its output on as it comes */
    struct transcript *transcript;

    int start_error; /* out: an errno value, if it never ran */
    int signal;      /* out: the one that killed it, if any */
};

/* Returns when it has exited and its output has ended. A signal to stop is passed on to it, and a
 * reader that goes away does not stop us, so that its result is still recorded. */
void child_run(struct child *child);
