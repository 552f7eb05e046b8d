/* firn once: firn_once with a command as the work. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "child.h"
#include "failure.h"
#include "print.h"
#include "reports.pb-c.h"

/* FNV-1a. It tells honest commands apart, and is no defence against a crafted one. */
static uint64_t hash_words(char *const *words)
{
    uint64_t hash = 0xCBF29CE484222325U;
    for (; *words; words++) {
        for (size_t i = 0, size = strlen(*words); i <= size; i++) {
            hash = (hash ^ (unsigned char)(*words)[i]) * 0x100000001B3U;
        }
    }
    return hash;
}

/* A command that was killed may have done any part of its work, so no result is stored for it. */
static firn_work_result work(void *context, firn_claim *claim)
{
    struct child *child = context;
    child->attempt = claim->attempt;
    child_run(child);
    if (child->start_error) {
        return FIRN_WORK_NOT_DONE;
    }
    if (child->signal) {
        return FIRN_WORK_IN_DOUBT;
    }
    transcript_store(child->transcript, claim);
    return FIRN_WORK_DONE;
}

static int complain(const struct invocation *invocation, firn_status status, int exit_code)
{
    print_failure(invocation, status);
    return exit_code;
}

static int explain_failure(const struct invocation *invocation, firn_status status,
                           const struct child *child, const firn_claim *claim)
{
    if (child->start_error) {
        failure_record("cannot run %s: %s; %s", child->command[0], strerror(child->start_error),
                       firn_last_error());
        return complain(invocation, status,
                        child->start_error == ENOENT ? EXIT_NO_SUCH_COMMAND : EXIT_CANNOT_RUN);
    }
    if (child->signal) {
        failure_record("the command was killed (%s): %s", strsignal(child->signal),
                       firn_last_error());
        return complain(invocation, status, child->transcript->exit_code);
    }
    if (claim->outcome == FIRN_ACQUIRED) {
        failure_record("the command exited with %d: %s", child->transcript->exit_code,
                       firn_last_error());
    }
    return complain(invocation, status, EXIT_ONCE_FAILED);
}

static int explain_refusal(const struct invocation *invocation, firn_outcome outcome)
{
    switch (outcome) {
    case FIRN_IN_PROGRESS:
        failure_record("this request is in progress elsewhere");
        return complain(invocation, FIRN_UNAVAILABLE, EXIT_ONCE_IN_PROGRESS);
    case FIRN_ABANDONED:
        failure_record("this request was abandoned, and its work may have happened: check, then "
                       "run it again with --takeover");
        return complain(invocation, FIRN_FAILED_PRECONDITION, EXIT_ONCE_ABANDONED);
    default:
        failure_record("conflict: this request ID was used with another command or fingerprint");
        return complain(invocation, FIRN_ALREADY_EXISTS, EXIT_ONCE_CONFLICT);
    }
}

static int present(const struct invocation *invocation, struct transcript *transcript,
                   firn_outcome outcome)
{
    if (invocation->json) {
        Report__Once report = REPORT__ONCE__INIT;
        report.outcome = (char *)firn_outcome_name(outcome);
        report.exit_code = (uint32_t)transcript->exit_code;
        report.output = transcript->bytes[STREAM_OUTPUT];
        report.error_output = transcript->bytes[STREAM_ERROR];
        report.truncated = transcript->truncated ||
                           strlen(report.output) < transcript->sizes[STREAM_OUTPUT] ||
                           strlen(report.error_output) < transcript->sizes[STREAM_ERROR];
        print_json(&report.base, stdout);
        return transcript->exit_code;
    }
    if (outcome == FIRN_REPLAY) {
        fwrite(transcript->bytes[STREAM_OUTPUT], 1, transcript->sizes[STREAM_OUTPUT], stdout);
        fflush(stdout);
        fwrite(transcript->bytes[STREAM_ERROR], 1, transcript->sizes[STREAM_ERROR], stderr);
    }
    if (transcript->truncated) {
        fputs("firn: only the first 256 KiB of this command's output are stored for retries\n",
              stderr);
    }
    return transcript->exit_code;
}

/* Looks once without waiting, so that a person is told why nothing is happening. */
static firn_status run_or_wait(const struct invocation *invocation, firn_request *request,
                               struct child *child, firn_claim *claim)
{
    firn_status status = firn_once(invocation->client, request, work, child, claim);
    request->wait_ms =
        (uint32_t)arguments_number_or(invocation->arguments, OPTION_WAIT, UINT32_MAX);
    if (status || claim->outcome != FIRN_IN_PROGRESS || request->wait_ms == 0) {
        return status;
    }
    if (isatty(STDERR_FILENO) && !invocation->json) {
        fputs("firn: this request is in progress elsewhere; waiting for its result\n", stderr);
    }
    firn_claim_free(claim);
    return firn_once(invocation->client, request, work, child, claim);
}

int once_run(const struct invocation *invocation)
{
    static struct transcript transcript;
    const struct arguments *arguments = invocation->arguments;
    char hash[32];
    snprintf(hash, sizeof hash, "command:%016" PRIx64, hash_words(invocation->operands));
    const char *fingerprint = arguments->texts[OPTION_FINGERPRINT];
    firn_request request = {.scope = arguments->texts[OPTION_SCOPE],
                            .id = arguments->texts[OPTION_ID],
                            .fingerprint = fingerprint ? fingerprint : hash,
                            .claim_ms = (uint32_t)arguments->numbers[OPTION_CLAIM],
                            .takeover = arguments->numbers[OPTION_TAKEOVER]};
    struct child child = {
        .command = invocation->operands, .echo = !invocation->json, .transcript = &transcript};

    firn_claim claim;
    firn_status status = run_or_wait(invocation, &request, &child, &claim);
    if (claim.outcome == FIRN_REPLAY) {
        transcript_load(&transcript, &claim);
    }
    firn_claim_free(&claim);
    if (status) {
        return explain_failure(invocation, status, &child, &claim);
    }
    return claim.outcome == FIRN_ACQUIRED || claim.outcome == FIRN_REPLAY
               ? present(invocation, &transcript, claim.outcome)
               : explain_refusal(invocation, claim.outcome);
}
