/* Draws IDs through libfirn until SIGTERM, one thread for each kind, and records every one.
 *
 *     chaos_recorder SERVERS DIRECTORY KIND RATE [KIND RATE]...
 *
 * DIRECTORY/KIND gets a line for each ID or, for Snowflake IDs, a pair of 64-bit integers for each
 * run of consecutive ones: the first, and one past the last. Standard output gets a line for each
 * failed call, which starts with the kind. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <firn.h>

enum {
    MAX_KINDS = 16,
    ROUNDS_PER_SECOND = 20,
};

struct recorder {
    pthread_t thread;
    firn_client *client;
    const char *kind;
    long per_round;
    FILE *file;
    int64_t run[2];
};

static atomic_bool stopping;

static void write_run(struct recorder *recorder)
{
    if (recorder->run[1] > recorder->run[0]) {
        fwrite(recorder->run, sizeof recorder->run, 1, recorder->file);
    }
}

static firn_status record_snowflake(struct recorder *recorder)
{
    int64_t id;
    firn_status status = firn_next(recorder->client, &id);
    if (status == FIRN_OK) {
        if (id != recorder->run[1]) {
            write_run(recorder);
            recorder->run[0] = id;
        }
        recorder->run[1] = id + 1;
    }
    return status;
}

static firn_status record_text(struct recorder *recorder)
{
    /* Always the same user, or the user would keep business IDs apart. */
    char id[FIRN_TEXT_SIZE];
    firn_status status = firn_next_text(recorder->client, recorder->kind, "u", id, sizeof id);
    if (status == FIRN_OK) {
        fprintf(recorder->file, "%s\n", id);
    }
    return status;
}

static void *draw(void *argument)
{
    struct recorder *recorder = argument;
    bool snowflakes = strcmp(recorder->kind, "snowflake") == 0;
    while (!atomic_load(&stopping)) {
        for (long i = 0; i < recorder->per_round; i++) {
            firn_status status = snowflakes ? record_snowflake(recorder) : record_text(recorder);
            if (status != FIRN_OK) {
                printf("%s %s: %s\n", recorder->kind, firn_status_name(status), firn_last_error());
                break;
            }
        }
        fflush(recorder->file);
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / ROUNDS_PER_SECOND}, nullptr);
    }
    write_run(recorder);
    return nullptr;
}

static void require(bool condition, const char *what, const char *why)
{
    if (!condition) {
        fprintf(stderr, "chaos_recorder: %s: %s\n", what, why);
        exit(1);
    }
}

static void start(struct recorder *recorder, const char *directory)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, recorder->kind);
    recorder->file = fopen(path, "w");
    require(recorder->file, path, strerror(errno));
    int failure = pthread_create(&recorder->thread, nullptr, draw, recorder);
    require(!failure, "starting a thread", strerror(failure));
}

int main(int argc, char **argv)
{
    int count = (argc - 3) / 2;
    require(argc % 2 == 1 && count >= 1 && count <= MAX_KINDS, "usage",
            "SERVERS DIRECTORY KIND RATE [KIND RATE]...");
    setlinebuf(stdout);
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop, nullptr);

    firn_client *client;
    firn_status status = firn_open(&client, argv[1], nullptr);
    require(status == FIRN_OK, argv[1], firn_last_error());
    struct recorder recorders[MAX_KINDS];
    for (int i = 0; i < count; i++) {
        recorders[i] = (struct recorder){
            .client = client,
            .kind = argv[3 + 2 * i],
            .per_round = strtol(argv[4 + 2 * i], nullptr, 10) / ROUNDS_PER_SECOND,
        };
        start(&recorders[i], argv[2]);
    }

    int received;
    sigwait(&stop, &received);
    atomic_store(&stopping, true);
    for (int i = 0; i < count; i++) {
        pthread_join(recorders[i].thread, nullptr);
        require(!ferror(recorders[i].file) && fclose(recorders[i].file) == 0, recorders[i].kind,
                "the record could not be written");
    }
    firn_close(client);
    return 0;
}
