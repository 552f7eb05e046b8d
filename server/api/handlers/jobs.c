#include "api/handlers/jobs.h"

#include "api/api.h"

const struct retries *jobs_tools(const struct call *call)
{
    return api_features(call->api)->retries;
}

struct job jobs_for(struct call *call, void (*done)(struct job *job, const struct error *error))
{
    return (struct job){
        .arena = &call->arena, .deadline_ms = call->deadline_ms, .done = done, .context = call};
}

/* Idempotency-Key is specified as a quoted string, and is as often sent bare. */
struct text jobs_request_id(const struct call *call, const char *own)
{
    if (text_trim(text_of(own)).size > 0) {
        return text_of(own);
    }
    struct text key = text_trim(text_of(call->idempotency_key));
    bool quoted = key.size >= 2 && key.data[0] == '"' && key.data[key.size - 1] == '"';
    return quoted ? (struct text){key.data + 1, key.size - 2} : key;
}
