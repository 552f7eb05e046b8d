#include "ids/proof.h"

static bool refuse(struct error *error, const char *reason)
{
    return error_set(error, STATUS_INVALID_ARGUMENT, "%s", reason);
}

/* Whether the date's fields tell apart all the periods in which a counter starts again. */
static bool names_period(const size_t *uses, enum restart restart)
{
    bool year = uses[TOKEN_YEAR] || uses[TOKEN_SHORT_YEAR];
    bool month = year && uses[TOKEN_MONTH];
    const bool named[] = {
        [RESTART_NEVER] = true,
        [RESTART_YEARLY] = year,
        [RESTART_MONTHLY] = month,
        [RESTART_DAILY] = month && uses[TOKEN_DAY],
    };
    return named[restart];
}

static bool prove_counter(const struct template *template, struct error *error)
{
    static const char *const missing_period[] = {
        [RESTART_YEARLY] = "{seq} starts again every year, so it needs {yyyy} or {yy}",
        [RESTART_MONTHLY] = "{seq} starts again every month, so it needs {yyyy} and {MM}",
        [RESTART_DAILY] = "{seq} starts again every day, so it needs {date}, or {yyyy}, {MM} and "
                          "{dd}",
    };
    const size_t *uses = template->uses;
    bool named = template->rules.named_counter;
    enum restart restart = named ? template->rules.restart : RESTART_DAILY;
    if (template->needs.snowflake) {
        return refuse(error, "{seq} cannot be mixed with {snowflake}, {time}, {node} or {uuid7}; "
                             "an ID is made from a counter or from a Snowflake ID");
    }
    if (!names_period(uses, restart)) {
        return refuse(error, missing_period[restart]);
    }
    if (!named && !uses[TOKEN_CODE]) {
        return refuse(error, "{seq} needs {code}, or IDs would repeat when Redis loses data; for "
                             "bare numbers, create a named counter");
    }
    if (named && uses[TOKEN_CODE]) {
        return refuse(error, "{code} is only for daily counters; use {rand:4} for the same look");
    }
    if (template->rules.layout->datacenter != SETTING_UNSET && !uses[TOKEN_DATACENTER]) {
        return refuse(error, "datacenter is pinned and each site counts separately, so {seq} "
                             "needs {dc}");
    }
    return true;
}

bool proof_of_uniqueness(const struct template *template, struct error *error)
{
    const size_t *uses = template->uses;
    if (uses[TOKEN_DATACENTER] && !template->needs.snowflake &&
        template->rules.layout->datacenter == SETTING_UNSET) {
        return refuse(error, "{dc} has no value here; set datacenter, or leave {dc} out");
    }
    if (uses[TOKEN_SEQ]) {
        return prove_counter(template, error);
    }
    if (template->rules.named_counter) {
        return refuse(error, "a counter's template needs {seq}");
    }
    if (uses[TOKEN_CODE]) {
        return refuse(error, "{code} is worked out from {seq}, which is missing");
    }
    if (uses[TOKEN_SNOWFLAKE] || uses[TOKEN_UUID7] || uses[TOKEN_UUID4] ||
        (uses[TOKEN_TIME] && uses[TOKEN_NODE])) {
        return true;
    }
    return refuse(error, "its IDs could repeat; it needs {snowflake}, {uuid7}, {uuid4}, {time} "
                         "with {node}, or {date} with {seq} and {code}");
}

bool proof_of_one_reading(struct template *template, struct error *error)
{
    if (!template->user || !template->widening) {
        return true;
    }
    ptrdiff_t toward_user = template->user > template->widening ? 1 : -1;
    const struct field *field = template->widening + toward_user;
    for (; field->decimal; field += toward_user) {
        template->neighbour_digits += field->width;
    }
    if (field->token == TOKEN_LITERAL) {
        return true;
    }
    const char *number = template->widening->token == TOKEN_SEQ ? "{seq}" : "{snowflake}";
    return error_set(error, STATUS_INVALID_ARGUMENT,
                     "an ID could be read in two ways, since {user} and %s both vary in length; "
                     "put a separator such as \"-\" %s %s",
                     number, toward_user > 0 ? "after" : "before", number);
}
