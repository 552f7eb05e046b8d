#include "config/table.h"

#include "config/settings.h"
#include "wire/limits.h"
#include "wire/retry_limits.h"

#define SECOND INT64_C(1000)
#define HOUR (3600 * SECOND)
#define YEAR (366 * 24 * HOUR)

#define FAMILY(members, count, type, punctuation)                                                  \
    {offsetof(struct settings, members), offsetof(struct settings, count), sizeof(type),           \
     punctuation}

static const struct family formats = FAMILY(formats, format_count, struct format_settings, "_-");
static const struct family scopes =
    FAMILY(guard.scopes, guard.scope_count, struct scope_settings, "_-.:/");
static const struct family buckets = FAMILY(buckets, bucket_count, struct bucket_settings, "_-");
static const struct family machines =
    FAMILY(machines, machine_count, struct machine_settings, "_-");

#define AT(field) nullptr, offsetof(struct settings, field)
#define OF_SCOPE(field) &scopes, offsetof(struct scope_settings, field)
#define OF_BUCKET(field) &buckets, offsetof(struct bucket_settings, field)
#define OF_MACHINE(field) &machines, offsetof(struct machine_settings, field)

/* clang-format off */
const struct setting setting_table[] = {
    {"namespace", TYPE_NAME, AT(namespace), "NAME", "default", .most = LIMIT_NAME_BYTES,
     .flag = "--namespace", .help = "IDs are unique among the daemons that share it"},
    {"instance", TYPE_TEXT, AT(instance), "NAME", .most = LIMIT_NAME_BYTES,
     .flag = "--instance", .help = "This daemon's name in logs and leases; HOST-PID if not set"},
    {"dev", TYPE_BOOLEAN, AT(dev), "BOOLEAN", "false",
     .flag = "--dev", .help = "Start a private redis-server, and use it"},
    {"data_dir", TYPE_TEXT, AT(data_dir), "DIRECTORY", "firn-data",
     .flag = "--data-dir", .help = "Where the private redis-server keeps its data"},

    {"listen", TYPE_ADDRESSES, AT(listen), "URL,...", "tcp://127.0.0.1:7470",
     .flag = "--listen", .help = "Where to serve nng, or off"},
    {"http", TYPE_ADDRESS, AT(http), "HOST:PORT", "127.0.0.1:7471",
     .flag = "--http", .help = "Where to serve HTTP, probes and metrics, or off"},
    {"grpc", TYPE_ADDRESS, AT(grpc), "HOST:PORT", "127.0.0.1:7472",
     .flag = "--grpc", .help = "Where to serve gRPC, or off"},
    {"max_connections", TYPE_NUMBER, AT(max_connections), "N", "16384", 1, 1000000,
     .help = "The most connections to each transport"},
    {"drain", TYPE_DURATION, AT(drain_ms), "DURATION", "200ms", 0, HOUR,
     .help = "How long to go on answering after SIGTERM"},

    {"auth.anonymous", TYPE_BOOLEAN, AT(auth.anonymous), "BOOLEAN", "false",
     .help = "Allow listening beyond loopback without tokens"},
    {"auth.tokens", TYPE_SECRETS, AT(auth.tokens), "TOKEN,...",
     .help = "Bearer tokens that callers must show"},
    {"auth.tokens_file", TYPE_TEXT, AT(auth.tokens_file), "FILE",
     .help = "Tokens, one a line; read again on SIGHUP"},
    {"auth.open_metrics", TYPE_BOOLEAN, AT(auth.open_metrics), "BOOLEAN", "false",
     .help = "Serve /metrics without a token"},
    {"auth.open_status", TYPE_BOOLEAN, AT(auth.open_status), "BOOLEAN", "false",
     .help = "Serve the status page without a token"},

    {"tls.cert_file", TYPE_TEXT, AT(tls.cert_file), "FILE",
     .help = "The daemon's certificate chain, in PEM; turns TLS on"},
    {"tls.key_file", TYPE_TEXT, AT(tls.key_file), "FILE",
     .help = "That certificate's private key"},
    {"tls.client_ca_file", TYPE_TEXT, AT(tls.client_ca_file), "FILE",
     .help = "Require client certificates signed by one of these"},

    {"redis.url", TYPE_TEXT, AT(redis.url), "URL",
     .flag = "--redis",
     .help = "redis://, rediss://, unix://, redis-sentinel:// or redis-cluster://"},
    {"redis.username", TYPE_TEXT, AT(redis.username), "NAME",
     .help = "The ACL user"},
    {"redis.password", TYPE_SECRET, AT(redis.password), "SECRET",
     .help = "Redis's password"},
    {"redis.password_file", TYPE_TEXT, AT(redis.password_file), "FILE",
     .help = "A file that holds Redis's password"},
    {"redis.sentinel_username", TYPE_TEXT, AT(redis.sentinel_username), "NAME",
     .help = "The ACL user on the Sentinels"},
    {"redis.sentinel_password", TYPE_SECRET, AT(redis.sentinel_password), "SECRET",
     .help = "The Sentinels' password"},
    {"redis.sentinel_password_file", TYPE_TEXT, AT(redis.sentinel_password_file), "FILE",
     .help = "A file that holds the Sentinels' password"},
    {"redis.ca_file", TYPE_TEXT, AT(redis.ca_file), "FILE",
     .help = "Who may sign Redis's certificate; the system's list if not set"},
    {"redis.cert_file", TYPE_TEXT, AT(redis.cert_file), "FILE",
     .help = "A client certificate to show Redis"},
    {"redis.key_file", TYPE_TEXT, AT(redis.key_file), "FILE",
     .help = "That certificate's private key"},
    {"redis.verify_tls", TYPE_BOOLEAN, AT(redis.verify_tls), "BOOLEAN", "true",
     .help = "Check Redis's certificate"},
    {"redis.durability", TYPE_CHOICE, AT(redis.durability), "check|trust", "check",
     .help = "Whether to check that Redis keeps what it acknowledges"},
    {"redis.timeout", TYPE_DURATION, AT(redis.timeout_ms), "DURATION", "1s", 10, 30 * SECOND,
     .help = "How long Redis may take to connect or answer"},

    {"layout", TYPE_CHOICE, AT(layout.preset), "default|js53", "default",
     .help = "A preset for the epoch and the widths; js53 stays below 2^53"},
    {"epoch", TYPE_MOMENT, AT(layout.epoch_ms), "TIME",
     .help = "When the time field starts: Unix milliseconds, or a date"},
    {"time_bits", TYPE_NUMBER, AT(layout.time_bits), "N", nullptr, 1, 63,
     .help = "The width of the time field"},
    {"datacenter_bits", TYPE_NUMBER, AT(layout.datacenter_bits), "N", nullptr, 0, 62,
     .help = "The width of the datacenter field"},
    {"worker_bits", TYPE_NUMBER, AT(layout.worker_bits), "N", nullptr, 0, 62,
     .help = "The width of the worker field"},
    {"sequence_bits", TYPE_NUMBER, AT(layout.sequence_bits), "N", nullptr, 0, 62,
     .help = "The width of the sequence field"},
    {"datacenter", TYPE_NUMBER, AT(layout.datacenter), "N", nullptr, 0, INT32_MAX,
     .help = "Pins the datacenter; each site with its own Redis needs its own"},
    {"slots", TYPE_SPAN, AT(layout.slots), "FIRST-LAST",
     .help = "Lease only these slots, to run beside another generator"},
    {"min_id", TYPE_NUMBER, AT(layout.min_id), "ID", nullptr, 0, INT64_MAX,
     .help = "Refuse to start unless new Snowflake IDs are above this"},
    {"min_slots", TYPE_NUMBER, AT(min_slots), "N", "1", 1, 4096,
     .help = "The fewest slots to hold"},
    {"max_slots", TYPE_NUMBER, AT(max_slots), "N", "128", 1, 4096,
     .help = "The most slots to hold"},
    {"max_lag", TYPE_DURATION, AT(max_lag_ms), "DURATION", "1h", 0, YEAR,
     .help = "How far the time in IDs may fall behind while Redis is away"},
    {"min_block", TYPE_NUMBER, AT(min_block), "N", "100", 1, 1000000000,
     .help = "The fewest numbers to take from a counter at once"},
    {"timezone", TYPE_TEXT, AT(timezone), "ZONE", "UTC",
     .help = "The IANA time zone of the dates in IDs"},
    {"formats.NAME", TYPE_PATTERN, &formats, 0, "TEMPLATE",
     .help = "A kind of ID of your own"},

    {"guard.claim", TYPE_DURATION, AT(guard.claim_ms), "DURATION", "60s", 1, LIMIT_CLAIM_MS,
     .help = "How long a request's owner has to finish it"},
    {"guard.retention", TYPE_DURATION, AT(guard.retention_ms), "DURATION", "24h", 1, 10 * YEAR,
     .help = "How long a request is remembered"},
    {"guard.cache_size", TYPE_SIZE, AT(guard.cache_bytes), "SIZE", "4MiB", 0, INT64_C(64) << 30,
     .help = "Memory for completed requests; 0 turns the cache off"},
    {"guard.signing_keys", TYPE_SECRETS, AT(guard.signing_keys), "KEY,...",
     .help = "Keys for signed request IDs; the first signs, and all verify"},
    {"guard.signing_keys_file", TYPE_TEXT, AT(guard.signing_keys_file), "FILE",
     .help = "Those keys, one a line; read again on SIGHUP"},
    {"guard.scopes.NAME.claim", TYPE_DURATION, OF_SCOPE(claim_ms), "DURATION", nullptr, 1,
     LIMIT_CLAIM_MS, .help = "Replaces guard.claim in this scope"},
    {"guard.scopes.NAME.retention", TYPE_DURATION, OF_SCOPE(retention_ms), "DURATION", nullptr, 1,
     10 * YEAR, .help = "Replaces guard.retention in this scope"},
    {"guard.scopes.NAME.signed_ids", TYPE_BOOLEAN, OF_SCOPE(signed_ids), "BOOLEAN", "false",
     .help = "Accept only request IDs that Firn signed"},

    {"buckets.NAME.capacity", TYPE_NUMBER, OF_BUCKET(capacity), "N", nullptr, 1, LIMIT_TOKENS,
     .help = "The most tokens that a bucket holds"},
    {"buckets.NAME.refill", TYPE_NUMBER, OF_BUCKET(refill), "N", nullptr, 1, LIMIT_TOKENS,
     .help = "Tokens that arrive evenly over each period"},
    {"buckets.NAME.quota", TYPE_NUMBER, OF_BUCKET(quota), "N", nullptr, 1, LIMIT_TOKENS,
     .help = "Tokens allowed in each fixed period, in place of a refill"},
    {"buckets.NAME.period", TYPE_DURATION, OF_BUCKET(period_ms), "DURATION", "1s", 1, LIMIT_PERIOD_MS,
     .help = "The period of the refill or the quota"},

    {"machines.NAME.initial", TYPE_TEXT, OF_MACHINE(initial), "STATE",
     .help = "The state in which an entity is created"},
    {"machines.NAME.transitions", TYPE_TRANSITIONS, &machines, 0, "FROM->TO,...",
     .help = "The legal transitions"},
    {"machines.NAME.retention", TYPE_DURATION, OF_MACHINE(retention_ms), "DURATION", "30d", 1,
     10 * YEAR, .help = "How long an entity is kept after its last change"},

    {"log.level", TYPE_CHOICE, AT(log_level), "debug|info|warning|error", "info",
     .help = "The least that is worth a line"},
    {"log.format", TYPE_CHOICE, AT(log_format), "text|json", "text",
     .help = "How lines are written"},
    {},
};
/* clang-format on */
