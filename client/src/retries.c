#include "retries.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "failure.h"

static const char *const outcome_names[] = {
    [FIRN_NO_OUTCOME] = "none",     [FIRN_ACQUIRED] = "acquired",
    [FIRN_REPLAY] = "replay",       [FIRN_IN_PROGRESS] = "in_progress",
    [FIRN_ABANDONED] = "abandoned", [FIRN_CONFLICT] = "conflict",
    [FIRN_ALLOWED] = "allowed",     [FIRN_DENIED] = "denied",
    [FIRN_CREATED] = "created",     [FIRN_EXISTS] = "exists",
    [FIRN_APPLIED] = "applied",
};

const char *firn_outcome_name(firn_outcome outcome)
{
    return outcome_names[(unsigned)outcome <= FIRN_APPLIED ? outcome : FIRN_NO_OUTCOME];
}

firn_status retries_read_outcome(const char *name, firn_outcome *outcome)
{
    for (firn_outcome known = FIRN_ACQUIRED; known <= FIRN_APPLIED; known++) {
        if (strcmp(name, outcome_names[known]) == 0) {
            *outcome = known;
            return FIRN_OK;
        }
    }
    return FAIL(FIRN_INTERNAL, "the daemon answered with the unknown outcome \"%s\"", name);
}

firn_status retries_make_token(char token[RETRIES_TOKEN_SIZE])
{
    uint64_t bits[2];
    if (TEMP_FAILURE_RETRY(getrandom(bits, sizeof bits, 0)) != sizeof bits) {
        return FAIL(FIRN_INTERNAL, "cannot get random bytes: %s", strerror(errno));
    }
    snprintf(token, RETRIES_TOKEN_SIZE, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    return FIRN_OK;
}

firn_status retries_choose_id(char **field, const char *given, char spare[RETRIES_TOKEN_SIZE])
{
    bool blank = text_trim(text_of(given)).size == 0;
    *field = blank ? spare : retries_field(given);
    return blank ? retries_make_token(spare) : FIRN_OK;
}

char *retries_field(const char *string)
{
    return (char *)(string ? string : "");
}
