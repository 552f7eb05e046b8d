/* libfirn: unique IDs and safe retries from firnd.
 *
 *     firn_client *client;
 *     int64_t id;
 *     if (firn_open(&client, "tcp://127.0.0.1:7470", NULL) || firn_next(client, &id)) {
 *         fprintf(stderr, "%s\n", firn_last_error());
 *     }
 *     firn_close(client);
 *
 * Any number of threads may share a client, and a forked child may go on using it. Every call ends
 * by the client's deadline. Strings are UTF-8, and none is kept after the call that takes it. The
 * library never prints, exits or handles a signal. A signal handler must not call it: that could
 * repeat an ID. */
#ifndef FIRN_H
#define FIRN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Errors */

/* The numbers are gRPC's. */
typedef enum firn_status {
    FIRN_OK = 0,
    FIRN_CANCELLED = 1,
    FIRN_UNKNOWN = 2, /* the call may have taken effect */
    FIRN_INVALID_ARGUMENT = 3,
    FIRN_DEADLINE_EXCEEDED = 4, /* likewise */
    FIRN_NOT_FOUND = 5,
    FIRN_ALREADY_EXISTS = 6,
    FIRN_PERMISSION_DENIED = 7,
    FIRN_RESOURCE_EXHAUSTED = 8,
    FIRN_FAILED_PRECONDITION = 9,
    FIRN_ABORTED = 10,
    FIRN_OUT_OF_RANGE = 11,
    FIRN_UNIMPLEMENTED = 12,
    FIRN_INTERNAL = 13,
    FIRN_UNAVAILABLE = 14, /* no daemon could serve the call, and it changed nothing */
    FIRN_DATA_LOSS = 15,
    FIRN_UNAUTHENTICATED = 16
} firn_status;

/* Why this thread's latest failed call failed, in one line. Valid until the thread's next call. */
const char *firn_last_error(void);

/* Such as "UNAVAILABLE". */
const char *firn_status_name(firn_status status);

/* The library's version, such as "1.2.3". */
const char *firn_version(void);

/* Clients */

typedef struct firn_client firn_client;

/* Start from FIRN_OPTIONS_INIT. A field left at zero has its default, and a string left NULL is
 * read from the environment variable beside it. */
typedef struct firn_options {
    size_t size;                 /* of this struct, so that it can grow */
    uint32_t timeout_ms;         /* the deadline of each call: 5,000 */
    uint32_t max_age_ms;         /* how long an ID may wait in the cache: 1,000 */
    bool no_cache;               /* ask a daemon for exactly the IDs that each call needs */
    const char *token;           /* FIRN_TOKEN */
    const char *token_file;      /* FIRN_TOKEN_FILE: read again if a daemon refuses the token */
    const char *ca_file;         /* FIRN_CA_FILE: whom to trust, in place of the system's list */
    const char *cert_file;       /* FIRN_CERT_FILE: this client's certificate, for mutual TLS */
    const char *key_file;        /* FIRN_KEY_FILE: its key, unless that is in cert_file */
    const char *tls_server_name; /* FIRN_SERVER_NAME: the name to verify, if not the URL's host */
} firn_options;

#define FIRN_OPTIONS_INIT {sizeof(firn_options), 0, 0, false, NULL, NULL, NULL, NULL, NULL, NULL}

/* Makes a client, or sets *client to NULL. It connects on first use.
 *
 * `servers` lists daemons, with commas between: tcp://HOST:PORT, tls+tcp://HOST:PORT, ipc://PATH or
 * HOST[:PORT]. Every address of a name counts as a daemon. NULL means FIRN_SERVER or, without that,
 * tcp://127.0.0.1:7470. `options` may be NULL. */
firn_status firn_open(firn_client **client, const char *servers, const firn_options *options);

/* Frees a client, which may be NULL. No other call on it may be running. */
void firn_close(firn_client *client);

/* IDs */

enum {
    FIRN_TEXT_SIZE = 256 /* holds any text ID and its NUL */
};

/* A Snowflake ID. A thread's IDs increase for as long as the client stays with one daemon. */
firn_status firn_next(firn_client *client, int64_t *id);

/* Exactly `count` Snowflake IDs, or an error. */
firn_status firn_next_many(firn_client *client, int64_t *ids, size_t count);

/* An ID as a C string, in the `size` bytes at `out`. `kind` is "snowflake", "time", "business",
 * "uuid7", "uuid4", a format from the daemon's settings, or a named counter. `user` fills {user},
 * and may be NULL for a kind without one. */
firn_status firn_next_text(firn_client *client, const char *kind, const char *user, char *out,
                           size_t size);

/* Exactly `count` of them, or an error. ID i is the C string at out + i * size. */
firn_status firn_next_text_many(firn_client *client, const char *kind, const char *user, char *out,
                                size_t size, size_t count);

/* Safe retries
 *
 * FIRN_OK means that a daemon answered; the outcome says what. These calls are resent safely after
 * a failover, and fail at once while the daemons cannot reach Redis. */

typedef enum firn_outcome {
    FIRN_NO_OUTCOME = 0, /* the call failed */
    FIRN_ACQUIRED,       /* the work is yours to do */
    FIRN_REPLAY,         /* it is done, and here is its response */
    FIRN_IN_PROGRESS,    /* someone else is doing it */
    FIRN_ABANDONED,      /* the last owner's claim ran out, and its work may have happened */
    FIRN_CONFLICT,       /* another fingerprint; or, for a transition, another state or version */
    FIRN_ALLOWED,
    FIRN_DENIED,
    FIRN_CREATED,
    FIRN_EXISTS,
    FIRN_APPLIED
} firn_outcome;

/* Such as "in_progress". */
const char *firn_outcome_name(firn_outcome outcome);

/* The request guard */

typedef struct firn_request {
    const char *scope;       /* what kind of request this is, such as "payments" */
    const char *id;          /* the same for every retry */
    const char *fingerprint; /* what it asks for, or a hash of that */
    uint32_t claim_ms;       /* how long the work may take; 0 means the scope's time */
    uint32_t wait_ms;        /* how long to wait, beyond the deadline, while it is in progress */
    bool takeover;           /* acquire it even if it is abandoned */
} firn_request;

/* Release it with firn_claim_free after every firn_begin or firn_once, failed or not. */
typedef struct firn_claim {
    firn_outcome outcome;
    uint32_t attempt;        /* if acquired: above 1, find out what the last owner did */
    uint32_t claim_ms;       /* if acquired or in progress: what is left of the claim */
    uint32_t retry_after_ms; /* if in progress */
    char *response;          /* if a replay: any bytes, and then a NUL that is not counted */
    size_t response_size;
    char owner[40]; /* this attempt's token */
} firn_claim;

void firn_claim_free(firn_claim *claim);

typedef enum firn_work_result {
    FIRN_WORK_DONE,     /* store the response, be it a success or a failure */
    FIRN_WORK_NOT_DONE, /* nothing happened, so a retry may run it */
    FIRN_WORK_IN_DOUBT  /* let the claim run out, so that a retry is told FIRN_ABANDONED */
} firn_work_result;

/* Does the work of a request, and gives its response to firn_respond. */
typedef firn_work_result firn_work(void *context, firn_claim *claim);

/* Copies a response of up to 256 KiB into `claim`, in place of any other. */
firn_status firn_respond(firn_claim *claim, const void *response, size_t size);

/* Runs `work` on this thread if the request is acquired, extends the claim for as long as it runs,
 * and stores its response. With FIRN_ACQUIRED (it ran here) or FIRN_REPLAY (it ran before), the
 * response is in `claim`; with any other outcome `work` was not called.
 *
 * An error with FIRN_ACQUIRED means that `work` ran and nothing is known to be stored: it returned
 * FIRN_WORK_NOT_DONE (FIRN_CANCELLED) or FIRN_WORK_IN_DOUBT (FIRN_UNKNOWN), or firn_complete
 * failed, and may be tried again. */
firn_status firn_once(firn_client *client, const firn_request *request, firn_work *work,
                      void *context, firn_claim *claim);

/* The steps of firn_once. The last three are for a claim that was acquired, and fail with
 * FIRN_ABORTED once another owner has taken over. */
firn_status firn_begin(firn_client *client, const firn_request *request, firn_claim *claim);
firn_status firn_extend(firn_client *client, const firn_request *request, const firn_claim *claim);
firn_status firn_abort(firn_client *client, const firn_request *request, const firn_claim *claim);
firn_status firn_complete(firn_client *client, const firn_request *request, const firn_claim *claim,
                          const void *response, size_t size);

typedef struct firn_record {
    firn_outcome outcome; /* FIRN_IN_PROGRESS, FIRN_ABANDONED or, once completed, FIRN_REPLAY */
    uint32_t attempt;
    uint32_t claim_ms;
    int64_t expires_in_ms;
    size_t response_size;
} firn_record;

/* Describes a request and changes nothing. FIRN_NOT_FOUND if there is no record of it. */
firn_status firn_inspect(firn_client *client, const char *scope, const char *id,
                         firn_record *record);

/* A random request ID that is signed for `scope`, as a C string. FIRN_TEXT_SIZE bytes hold it. */
firn_status firn_request_id(firn_client *client, const char *scope, char *out, size_t size);

/* Token buckets */

typedef struct firn_allowance {
    firn_outcome outcome;   /* FIRN_ALLOWED or FIRN_DENIED */
    bool replayed;          /* this request ID was charged earlier */
    int64_t remaining;      /* whole tokens */
    int64_t limit;          /* the bucket's size */
    int64_t retry_after_ms; /* if denied */
} firn_allowance;

/* Takes `cost` tokens from the bucket that `key` has under `policy`, or none. Calls that share a
 * `request_id`, which may be NULL, are charged once. */
firn_status firn_take(firn_client *client, const char *policy, const char *key, int64_t cost,
                      const char *request_id, firn_allowance *allowance);

/* State machines */

typedef struct firn_state {
    firn_outcome outcome; /* FIRN_CREATED or FIRN_EXISTS; FIRN_APPLIED or FIRN_CONFLICT */
    bool replayed;        /* this request ID made the change earlier */
    int64_t version;      /* 1 when created, and one more with each transition */
    char name[72];        /* the state that the entity is in */
} firn_state;

/* Starts the entity `id` in its machine's initial state. `request_id` may be NULL. */
firn_status firn_state_create(firn_client *client, const char *machine, const char *id,
                              const char *request_id, firn_state *state);

/* The outcome is FIRN_EXISTS, or the call fails with FIRN_NOT_FOUND. */
firn_status firn_state_get(firn_client *client, const char *machine, const char *id,
                           firn_state *state);

typedef struct firn_transition {
    const char *machine;
    const char *id;
    const char *from;
    const char *to;
    int64_t version;        /* that the entity must have; 0 means any */
    const char *request_id; /* may be NULL; a retry under the same one gets the first answer */
} firn_transition;

/* Moves an entity or, on FIRN_CONFLICT, gives the state and version that it has. */
firn_status firn_state_transition(firn_client *client, const firn_transition *transition,
                                  firn_state *state);

/* Not for programs to use: the body of firn_next, which is inlined because a call would cost more
 * than the rest of it. A client begins with its tag, and a thread counts through its range for as
 * long as the two tags are equal. */

struct firn_range {
    uint64_t tag, next, end;
};
extern __thread struct firn_range firn_range __attribute__((tls_model("initial-exec")));

#ifndef FIRN_INLINE
#define FIRN_INLINE extern __inline __attribute__((gnu_inline, always_inline))
#endif

FIRN_INLINE firn_status firn_next(firn_client *client, int64_t *id)
{
    if (__builtin_expect(client && firn_range.next < firn_range.end &&
                             firn_range.tag ==
                                 __atomic_load_n((uint64_t *)client, __ATOMIC_RELAXED),
                         1)) {
        *id = (int64_t)firn_range.next++;
        return FIRN_OK;
    }
    return firn_next_many(client, id, 1);
}

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
