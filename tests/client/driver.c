/* Runs each call where its command says: here, on several threads, or in forked children. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "driver.h"

enum {
    MOST_WORDS = 32,
    MOST_THREADS = 256
};

static pthread_barrier_t starting_line;
static atomic_bool stopping;
static bool is_child;

static long now_ms()
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Returns the answer's line, which the caller frees. */
static char *call(char **words)
{
    char *values, *line;
    size_t size;
    FILE *out = open_memstream(&values, &size);
    long started_ms = now_ms();
    firn_status status = calls_run(words, out);
    fclose(out);
    int length = asprintf(&line, "%s\t%ld\t%s\n", firn_status_name(status), now_ms() - started_ms,
                          status ? firn_last_error() : values);
    assert(length > 0);
    free(values);
    return line;
}

static void answer(char *line)
{
    fputs(line, stdout);
    fflush(stdout);
    free(line);
}

static void *call_with_the_others(void *words)
{
    pthread_barrier_wait(&starting_line);
    return call(words);
}

static void run_on_threads(unsigned count, char **words)
{
    pthread_t threads[MOST_THREADS];
    assert(count <= MOST_THREADS);
    pthread_barrier_init(&starting_line, nullptr, count);
    for (unsigned i = 0; i < count; i++) {
        int error = pthread_create(&threads[i], nullptr, call_with_the_others, words);
        assert(!error);
    }
    for (unsigned i = 0; i < count; i++) {
        void *line;
        pthread_join(threads[i], &line);
        answer(line);
    }
    pthread_barrier_destroy(&starting_line);
}

/* True in the child. The parent waits for it, and ends if it crashed. */
static bool fork_and_wait()
{
    pid_t child = fork();
    assert(child >= 0);
    int status = 0;
    if (child > 0) {
        waitpid(child, &status, 0);
    }
    assert(status == 0);
    is_child |= child == 0;
    return child == 0;
}

static void run_in_children(unsigned count, char **words)
{
    for (unsigned i = 0; i < count; i++) {
        if (fork_and_wait()) {
            answer(call(words));
            _exit(0);
        }
    }
}

static void *keep_calling(void *words)
{
    while (!stopping) {
        free(call(words));
    }
    return nullptr;
}

/* So that the library's locks are often held at the moment of the fork. */
static void run_in_children_while_busy(unsigned count, char **words)
{
    pthread_t thread;
    stopping = false;
    pthread_create(&thread, nullptr, keep_calling, words);
    run_in_children(count, words);
    stopping = true;
    pthread_join(thread, nullptr);
}

static void run(char **words)
{
    unsigned count = words[1] ? (unsigned)strtoul(words[1], nullptr, 10) : 0;
    if (strcmp(words[0], "threads") == 0) {
        run_on_threads(count, words + 2);
    } else if (strcmp(words[0], "children") == 0) {
        run_in_children(count, words + 2);
    } else if (strcmp(words[0], "children_while_busy") == 0) {
        run_in_children_while_busy(count, words + 2);
    } else if (strcmp(words[0], "become_child") == 0) {
        if (!fork_and_wait()) {
            _exit(0);
        }
    } else if (strcmp(words[0], "resolve") == 0) {
        resolver_set(words[1]);
    } else {
        answer(call(words));
    }
}

int main()
{
    static char line[1 << 16];
    while (fgets(line, sizeof line, stdin)) {
        char *words[MOST_WORDS + 1] = {}, *rest = line;
        *strchrnul(line, '\n') = '\0';
        for (size_t i = 0; i < MOST_WORDS && rest; i++) {
            words[i] = strsep(&rest, "\t");
        }
        run(words);
        answer(strdup("\n"));
    }
    /* A child leaves what it inherited unfreed, which the leak check at exit would report. */
    if (is_child) {
        _exit(0);
    }
    return 0;
}
