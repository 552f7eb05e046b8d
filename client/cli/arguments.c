#include "arguments.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "failure.h"
#include "values.h"

#define FLAG TAKES_NOTHING, nullptr, 0, 0
#define TEXT(placeholder) TAKES_TEXT, placeholder, 0, 0
#define NUMBER(least, most) TAKES_NUMBER, "N", least, most
#define DURATION(least_ms, most_ms) TAKES_DURATION, "TIME", least_ms, most_ms

const struct option_row option_rows[OPTION_TOTAL] = {
    [OPTION_COUNT] = {"count", 'n', NUMBER(0, INT64_MAX), "count", "how many (1)"},
    [OPTION_USER] = {"user", 'u', TEXT("USER"), nullptr, "the value of {user}"},
    [OPTION_KIND] = {"kind", 0, TEXT("KIND"), nullptr,
                     "the kind, if the ID's shape leaves it open"},
    [OPTION_THREADS] = {"threads", 0, NUMBER(1, 1024), nullptr, "how many threads draw (1)"},
    [OPTION_WARM_UP] = {"warm-up", 0, DURATION(0, INT32_MAX), nullptr,
                        "time for the daemon to lease more slots (5s)"},
    [OPTION_DURATION] = {"duration", 0, DURATION(1, INT32_MAX), nullptr,
                         "how long to measure (3s)"},
    [OPTION_START] = {"start", 0, NUMBER(0, INT64_MAX), "start", "the first number (1)"},
    [OPTION_STEP] = {"step", 0, NUMBER(1, UINT32_MAX), "step", "the distance between numbers (1)"},
    [OPTION_RESTART] = {"restart", 0, TEXT("WHEN"), "restart",
                        "never (the default), daily, monthly or yearly"},
    [OPTION_UNCACHED] = {"uncached", 0, FLAG, "uncached",
                         "take each number from Redis, for strict order"},
    [OPTION_TEMPLATE] = {"template", 0, TEXT("TEXT"), "template", "such as ORDER_{seq}"},
    [OPTION_SCOPE] = {"scope", 0, TEXT("SCOPE"), "scope",
                      "what kind of request it is, such as payments"},
    [OPTION_ID] = {"id", 0, TEXT("ID"), "request_id", "the same for every retry"},
    [OPTION_FINGERPRINT] = {"fingerprint", 0, TEXT("TEXT"), "fingerprint",
                            "what it asks for (for once: a hash of the command)"},
    [OPTION_CLAIM] = {"claim", 0, DURATION(1, UINT32_MAX), "claim_ms",
                      "how long a claim lasts unless extended (the scope's)"},
    [OPTION_WAIT] = {"wait", 0, DURATION(0, UINT32_MAX), nullptr,
                     "how long to wait for a run in progress (no limit)"},
    [OPTION_TAKEOVER] = {"takeover", 0, FLAG, "takeover", "acquire it even if it was abandoned"},
    [OPTION_OWNER] = {"owner", 0, TEXT("TOKEN"), "owner", "as request begin printed it"},
    [OPTION_COST] = {"cost", 0, NUMBER(1, INT64_MAX), "cost", "how many tokens (1)"},
    [OPTION_CAPACITY] = {"capacity", 0, NUMBER(1, INT64_MAX), "capacity",
                         "the most tokens that the bucket holds"},
    [OPTION_REFILL] = {"refill", 0, NUMBER(1, INT64_MAX), "refill",
                       "the tokens that arrive over a period"},
    [OPTION_QUOTA] = {"quota", 0, NUMBER(1, INT64_MAX), "quota",
                      "or: the tokens allowed in each fixed period"},
    [OPTION_PERIOD] = {"period", 0, DURATION(1, INT64_MAX), "period_ms",
                       "of the refill or the quota"},
    [OPTION_LIFETIME] = {"for", 0, DURATION(1, INT64_MAX), "lifetime_ms",
                         "how long these limits last (1d)"},
    [OPTION_IF_VERSION] = {"if-version", 0, NUMBER(1, INT64_MAX), "version",
                           "the version that it must have (any)"},
    [OPTION_REQUEST_ID] = {"request-id", 0, TEXT("ID"), "request_id",
                           "a retry under the same one gets the first answer"},
    [OPTION_SERVER] = {"server", 's', TEXT("URLS"), nullptr,
                       "daemons, with commas (FIRN_SERVER, or tcp://127.0.0.1:7470)"},
    [OPTION_TIMEOUT] = {"timeout", 0, DURATION(1, UINT32_MAX), nullptr,
                        "the deadline of each call (FIRN_TIMEOUT, or 5s)"},
    [OPTION_TOKEN_FILE] = {"token-file", 0, TEXT("FILE"), nullptr,
                           "a bearer token (FIRN_TOKEN_FILE, or FIRN_TOKEN itself)"},
    [OPTION_CA_FILE] = {"ca-file", 0, TEXT("FILE"), nullptr,
                        "whom to trust (FIRN_CA_FILE, or the system's list)"},
    [OPTION_CERT_FILE] = {"cert-file", 0, TEXT("FILE"), nullptr,
                          "a certificate for mutual TLS (FIRN_CERT_FILE)"},
    [OPTION_KEY_FILE] = {"key-file", 0, TEXT("FILE"), nullptr, "its key (FIRN_KEY_FILE)"},
    [OPTION_SERVER_NAME] = {"server-name", 0, TEXT("NAME"), nullptr,
                            "the name to verify (FIRN_SERVER_NAME, or the URL's host)"},
    [OPTION_JSON] = {"json", 0, FLAG, nullptr, "print JSON"},
    [OPTION_HELP] = {"help", 'h', FLAG, nullptr, "print help, for a command too"},
    [OPTION_VERSION] = {"version", 0, FLAG, nullptr, "print the version"},
};

/* `source` names the option or variable, for a message. */
static firn_status set(struct arguments *arguments, size_t name, const char *value,
                       const char *source)
{
    const struct option_row *row = &option_rows[name];
    int64_t *number = &arguments->numbers[name];
    if (arguments->texts[name] && strcmp(arguments->texts[name], value) != 0) {
        return FAIL(FIRN_INVALID_ARGUMENT, "%s is given twice%s", source,
                    name == OPTION_SERVER ? ": list the servers with commas" : "");
    }
    arguments->given |= UINT64_C(1) << name;
    arguments->texts[name] = value;
    *number = 1;
    switch (row->takes) {
    case TAKES_NUMBER:
        return values_read_number(value, source, row->least, row->most, number);
    case TAKES_DURATION:
        return values_read_duration(value, source, row->least, row->most, number);
    default:
        return FIRN_OK;
    }
}

/* getopt_long's answer for an option is its letter, or this plus its row. */
enum {
    FIRST_CODE = 256
};

static int code_of(size_t name)
{
    return option_rows[name].letter ? option_rows[name].letter : FIRST_CODE + (int)name;
}

static firn_status take_option(struct arguments *arguments, int code, const char *written)
{
    for (size_t name = 0; name < OPTION_TOTAL; name++) {
        if (code == code_of(name)) {
            char source[32];
            snprintf(source, sizeof source, "--%s", option_rows[name].name);
            return set(arguments, name, optarg ? optarg : "", source);
        }
    }
    int size = (int)strcspn(written, "=");
    if (code == ':') {
        return FAIL(FIRN_INVALID_ARGUMENT, "%s needs a value", written);
    }
    return optopt >= FIRST_CODE
               ? FAIL(FIRN_INVALID_ARGUMENT, "%.*s takes no value", size, written)
               : FAIL(FIRN_INVALID_ARGUMENT, "unknown option %.*s; see firn --help", size, written);
}

firn_status arguments_read(struct arguments *arguments, int argc, char **argv)
{
    /* --token is listed so that it is not read as short for --token-file, and then quoted. */
    struct option known[OPTION_TOTAL + 2] = {
        [OPTION_TOTAL] = {"token", required_argument, nullptr, 0}};
    for (size_t name = 0; name < OPTION_TOTAL; name++) {
        const struct option_row *row = &option_rows[name];
        known[name] =
            (struct option){row->name, row->takes != TAKES_NOTHING, nullptr, code_of(name)};
    }
    *arguments = (struct arguments){.words = argv};
    firn_status status = FIRN_OK;
    for (int code, at = 1; (code = getopt_long(argc, argv, "-:n:u:s:h", known, nullptr)) != -1;
         at = optind) {
        if (code == 1) {
            argv[arguments->word_count++] = optarg;
        } else if (!status) {
            status =
                code ? take_option(arguments, code, argv[at])
                     : FAIL(FIRN_INVALID_ARGUMENT, "other users could see a token on the "
                                                   "command line: use FIRN_TOKEN or --token-file");
        }
    }
    while (optind < argc) {
        argv[arguments->word_count++] = argv[optind++];
    }
    argv[arguments->word_count] = nullptr;

    const char *timeout = getenv("FIRN_TIMEOUT");
    if (!status && timeout && *timeout && !arguments->texts[OPTION_TIMEOUT]) {
        status = set(arguments, OPTION_TIMEOUT, timeout, "FIRN_TIMEOUT");
    }
    return status;
}

int64_t arguments_number_or(const struct arguments *arguments, enum option_name name,
                            int64_t fallback)
{
    return arguments->texts[name] ? arguments->numbers[name] : fallback;
}

firn_status arguments_open(const struct arguments *arguments, bool cached, firn_client **client)
{
    firn_options options = FIRN_OPTIONS_INIT;
    options.timeout_ms = (uint32_t)arguments->numbers[OPTION_TIMEOUT];
    options.no_cache = !cached;
    options.token_file = arguments->texts[OPTION_TOKEN_FILE];
    options.ca_file = arguments->texts[OPTION_CA_FILE];
    options.cert_file = arguments->texts[OPTION_CERT_FILE];
    options.key_file = arguments->texts[OPTION_KEY_FILE];
    options.tls_server_name = arguments->texts[OPTION_SERVER_NAME];
    return firn_open(client, arguments->texts[OPTION_SERVER], &options);
}
