#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "thread.h"

static volatile sig_atomic_t running_pid;

static void pass_on(int number, siginfo_t *from, void *)
{
    /* What the terminal sends has reached the child too. */
    if (running_pid > 0 && number != SIGPIPE && from->si_code != SI_KERNEL) {
        int saved = errno;
        kill(running_pid, number);
        errno = saved;
    }
}

/* A handler, unlike SIG_IGN, is not inherited. What nohup ignores stays ignored. */
static void catch_signals()
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE};
    struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART},
                     before;
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++) {
        if (sigaction(numbers[i], nullptr, &before) == 0 && before.sa_handler != SIG_IGN) {
            sigaction(numbers[i], &action, nullptr);
        }
    }
}

/* Returns an errno value. */
static int spawn(const struct child *child, const int writers[STREAM_COUNT], pid_t *pid)
{
    sigset_t mask = thread_block_signals();
    catch_signals();

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, writers[STREAM_OUTPUT], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, writers[STREAM_ERROR], STDERR_FILENO);
    int error =
        posix_spawnp(pid, child->command[0], &actions, &attributes, child->command, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);

    running_pid = error ? 0 : *pid;
    thread_restore_signals(&mask);
    return error;
}

/* Reads both pipes to their end, and closes them. */
static void record(const struct child *child, struct pollfd readers[STREAM_COUNT])
{
    while (readers[STREAM_OUTPUT].fd >= 0 || readers[STREAM_ERROR].fd >= 0) {
        int ready = poll(readers, STREAM_COUNT, -1);
        for (enum stream stream = 0; stream < STREAM_COUNT && ready > 0; stream++) {
            if (!readers[stream].revents) {
                continue;
            }
            char bytes[1 << 16];
            ssize_t size = read(readers[stream].fd, bytes, sizeof bytes);
            if (size <= 0) {
                close(readers[stream].fd);
                readers[stream].fd = -1;
                continue;
            }
            transcript_add(child->transcript, stream, bytes, (size_t)size);
            if (child->echo) {
                FILE *out = stream == STREAM_OUTPUT ? stdout : stderr;
                fwrite(bytes, 1, (size_t)size, out);
                fflush(out);
            }
        }
    }
}

void child_run(struct child *child)
{
    char attempt[16];
    snprintf(attempt, sizeof attempt, "%u", child->attempt);
    int output[2], errors[2];
    if (setenv("FIRN_ATTEMPT", attempt, true) || pipe2(output, O_CLOEXEC) ||
        pipe2(errors, O_CLOEXEC)) {
        child->start_error = errno;
        return;
    }
    signal(SIGCHLD, SIG_DFL); /* if we inherited it ignored, the exit code would be lost */
    pid_t pid;
    child->start_error = spawn(child, (int[]){output[1], errors[1]}, &pid);
    close(output[1]);
    close(errors[1]);
    record(child, (struct pollfd[]){{output[0], POLLIN, 0}, {errors[0], POLLIN, 0}});

    int status = 0;
    if (!child->start_error) {
        waitpid(pid, &status, 0);
        running_pid = 0;
    }
    child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    child->transcript->exit_code = child->signal ? 128 + child->signal : WEXITSTATUS(status);
}
