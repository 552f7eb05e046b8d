/* firn_sim: runs the shipped lease logic through seeded faults. See README.md. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mirror.h"
#include "world.h"

static const char usage[] =
    "usage: firn_sim [OPTION]...\n"
    "  --seeds N       run N seeds (10000)\n"
    "  --first N       start at seed N (1)\n"
    "  --trace         print every fault and reply\n"
    "  --keep-going    report every seed that fails, not only the first\n"
    "  --only KIND     report only failures of one kind, such as duplicate\n"
    "  --real-redis    check the model against the Lua on a private redis-server\n"
    "  --beyond BOUND  go outside the promise: clock, name, unseen, stand-in or restore\n";

struct arguments {
    uint64_t seeds, first;
    const char *only;
    bool keep_going, real_redis;
    struct run_options options;
};

static bool parse_number(const char *text, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return *text >= '1' && *text <= '9' && !*end;
}

static bool parse_bound(const char *text, unsigned *bounds)
{
    static const char *const names[] = {"clock", "name", "unseen", "stand-in", "restore"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(text, names[i]) == 0) {
            *bounds |= 1U << i;
            return true;
        }
    }
    return false;
}

static bool parse_arguments(int argc, char **argv, struct arguments *arguments)
{
    static const struct option options[] = {
        {"seeds", required_argument, nullptr, 's'}, {"first", required_argument, nullptr, 'f'},
        {"trace", no_argument, nullptr, 't'},       {"keep-going", no_argument, nullptr, 'k'},
        {"real-redis", no_argument, nullptr, 'r'},  {"beyond", required_argument, nullptr, 'b'},
        {"only", required_argument, nullptr, 'o'},  {},
    };
    for (int option; (option = getopt_long(argc, argv, "", options, nullptr)) != -1;) {
        arguments->options.trace |= option == 't';
        arguments->keep_going |= option == 'k';
        arguments->only = option == 'o' ? optarg : arguments->only;
        arguments->real_redis |= option == 'r';
        if (option == '?' || (option == 's' && !parse_number(optarg, &arguments->seeds)) ||
            (option == 'f' && !parse_number(optarg, &arguments->first)) ||
            (option == 'b' && !parse_bound(optarg, &arguments->options.lifted_bounds))) {
            return false;
        }
    }
    return optind == argc;
}

static void print_tally(uint64_t seeds, uint64_t failed, const struct tally *tally)
{
    printf("%" PRIu64 " seeds, %" PRIu64 " failed: %" PRId64 " steps over %" PRId64
           " simulated hours, %" PRId64 " faults, %" PRId64 " scripts (%" PRId64
           " on old primaries), %" PRId64 " Snowflake IDs, %" PRId64 " blocks (%" PRId64
           " kept apart by {code} alone)\n",
           seeds, failed, tally->steps, tally->simulated_ms / 3600000, tally->faults,
           tally->scripts, tally->old_primary_scripts, tally->ids, tally->blocks,
           tally->regranted_blocks);
}

int main(int argc, char **argv)
{
    struct arguments arguments = {.seeds = 10000, .first = 1, .only = ""};
    if (!parse_arguments(argc, argv, &arguments)) {
        fputs(usage, stderr);
        return 2;
    }
    arguments.options.mirror = arguments.real_redis ? mirror_open() : nullptr;
    struct world *world = memory_zeroed(sizeof *world);
    struct tally tally = {};
    uint64_t done = 0, failed = 0;
    while (done < arguments.seeds && (!failed || arguments.keep_going)) {
        uint64_t seed = arguments.first + done++;
        const char *failure = world_run(world, seed, arguments.options, &tally);
        if (failure && strncmp(failure, arguments.only, strlen(arguments.only)) == 0) {
            printf("seed %" PRIu64 ": %s\n", seed, failure);
            failed++;
        }
    }
    print_tally(done, failed, &tally);
    free(world);
    if (arguments.options.mirror) {
        mirror_close(arguments.options.mirror);
    }
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
