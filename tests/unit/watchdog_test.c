#include "unit.h"

#include <sys/wait.h>
#include <unistd.h>

#include "program/watchdog.h"

static void TEST(a_close_that_hangs_ends_the_process_and_says_so)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        struct watchdog watchdog;
        dup2(ends[1], STDERR_FILENO);
        watchdog_start(&watchdog, 0);
        sleep(30);
        _exit(0);
    }
    close(ends[1]);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 1);

    char line[256] = "";
    assert_true(read(ends[0], line, sizeof line - 1) > 0);
    assert_contains(line, "error closing has hung");
    close(ends[0]);
}
