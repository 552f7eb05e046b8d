#include "redis/url.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/un.h>

#include "base/memory.h"

static const struct scheme {
    const char *prefix;
    enum redis_topology topology;
    bool tls;
    uint16_t default_port; /* 0 for a Unix socket */
} schemes[] = {
    {"redis://", REDIS_SINGLE, false, 6379},
    {"rediss://", REDIS_SINGLE, true, 6379},
    {"unix://", REDIS_SINGLE, false, 0},
    {"redis-sentinel://", REDIS_SENTINEL, false, 26379},
    {"rediss-sentinel://", REDIS_SENTINEL, true, 26379},
    {"redis-cluster://", REDIS_CLUSTER, false, 6379},
    {"rediss-cluster://", REDIS_CLUSTER, true, 6379},
};

static bool refuse(struct error *error, const char *reason)
{
    return error_set(error, STATUS_INVALID_ARGUMENT, "%s", reason);
}

/* Returns what stands before `mark`, and leaves what follows it. With no mark, that is all of it.
 */
static struct text cut_at(struct text *rest, const char *mark)
{
    struct text head = {rest->data, mark ? (size_t)(mark - rest->data) : rest->size};
    size_t used = mark ? head.size + 1 : head.size;
    *rest = (struct text){rest->data + used, rest->size - used};
    return head;
}

static struct text cut(struct text *rest, char mark)
{
    return cut_at(rest, memchr(rest->data, mark, rest->size));
}

static bool skip_prefix(struct text *rest, const char *prefix)
{
    size_t size = strlen(prefix);
    if (rest->size < size || strncasecmp(rest->data, prefix, size) != 0) {
        return false;
    }
    *rest = (struct text){rest->data + size, rest->size - size};
    return true;
}

/* -1 unless `text` is one to nine digits. */
static int number_of(struct text text)
{
    int number = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (i == 9 || !isdigit((unsigned char)text.data[i])) {
            return -1;
        }
        number = number * 10 + (text.data[i] - '0');
    }
    return text.size > 0 ? number : -1;
}

static int hex_digit_at(struct text text, size_t i)
{
    int digit = i < text.size ? tolower((unsigned char)text.data[i]) : 0;
    if (!isxdigit(digit)) {
        return -1;
    }
    return isdigit(digit) ? digit - '0' : digit - 'a' + 10;
}

static bool unescape(char *out, size_t size, struct text text, const char *what,
                     struct error *error)
{
    size_t used = 0;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '%') {
            int high = hex_digit_at(text, i + 1), low = hex_digit_at(text, i + 2);
            if (high < 0 || low < 0 || high + low == 0) {
                return error_set(error, STATUS_INVALID_ARGUMENT,
                                 "the %s has a bad %% escape; write a percent sign as %%25", what);
            }
            byte = (char)(high * 16 + low);
            i += 2;
        }
        if (used + 1 == size) {
            return error_set(error, STATUS_INVALID_ARGUMENT, "the %s is longer than %zu bytes",
                             what, size - 1);
        }
        out[used++] = byte;
    }
    out[used] = '\0';
    return true;
}

/* People paste passwords unescaped, so all that stands before the last @ is taken as the login. */
static bool parse_login(struct redis_url *url, struct text *rest, struct error *error)
{
    const char *at = memrchr(rest->data, '@', rest->size);
    if (!at || rest->data[0] == '/') {
        return true;
    }
    struct text login = cut_at(rest, at);
    struct text username = cut(&login, ':');
    return unescape(url->username, sizeof url->username, username, "user name", error) &&
           unescape(url->password, sizeof url->password, login, "password", error);
}

static bool is_host(struct text host, const char *punctuation)
{
    for (size_t i = 0; i < host.size; i++) {
        if (!isalnum((unsigned char)host.data[i]) && !strchr(punctuation, host.data[i])) {
            return false;
        }
    }
    return host.size > 0 && host.size < REDIS_HOST_BYTES;
}

static bool parse_endpoint(struct redis_endpoint *endpoint, struct text text, int port,
                           struct error *error)
{
    bool bracketed = skip_prefix(&text, "[");
    const char *end = memchr(text.data, bracketed ? ']' : ':', text.size);
    struct text host = cut_at(&text, end);
    bool has_port = bracketed ? skip_prefix(&text, ":") : end != nullptr;
    bool is_ipv6 = end && memchr(host.data, ':', host.size);
    if (!is_host(host, bracketed ? ":.%" : ".-_") || (bracketed && !is_ipv6) ||
        (!has_port && text.size > 0) || memchr(text.data, ':', text.size)) {
        return refuse(error, "a host must be a name, an IPv4 address or an [IPv6] address");
    }
    return redis_endpoint_set(endpoint, host, has_port ? number_of(text) : port) ||
           refuse(error, "a port must be a number from 1 to 65535");
}

static bool parse_endpoints(struct redis_url *url, struct text list, int default_port,
                            struct error *error)
{
    do {
        if (url->endpoint_count == REDIS_MAX_ENDPOINTS) {
            return error_set(error, STATUS_INVALID_ARGUMENT, "more than %d hosts are listed",
                             REDIS_MAX_ENDPOINTS);
        }
        struct redis_endpoint *endpoint = &url->endpoints[url->endpoint_count++];
        if (!parse_endpoint(endpoint, text_trim(cut(&list, ',')), default_port, error)) {
            return false;
        }
        /* A Sentinel that is listed twice would vote twice. */
        for (const struct redis_endpoint *other = url->endpoints; other < endpoint; other++) {
            if (redis_endpoint_equal(other, endpoint)) {
                return refuse(error, "a host is listed twice");
            }
        }
    } while (list.size > 0);
    return url->topology != REDIS_SINGLE || url->endpoint_count == 1 ||
           refuse(error, "several hosts need redis-sentinel:// or redis-cluster://");
}

static bool parse_database(struct redis_url *url, struct text path, struct text query,
                           struct error *error)
{
    if (query.size > 0 && (!skip_prefix(&query, "db=") || memchr(query.data, '&', query.size))) {
        return refuse(error, "the only option after ? is db=NUMBER; the rest are redis.* settings");
    }
    if (path.size > 0 && query.size > 0) {
        return refuse(error, "the database is given twice");
    }
    struct text digits = path.size > 0 ? path : query;
    url->database = digits.size > 0 ? number_of(digits) : 0;
    if (url->database < 0) {
        return refuse(error, "the database must be a number");
    }
    return url->topology != REDIS_CLUSTER || url->database == 0 ||
           refuse(error, "a Cluster has only database 0");
}

static bool parse_socket(struct redis_url *url, struct text path, struct error *error)
{
    if (path.size == 0 || path.data[0] != '/') {
        return refuse(error, "a socket's path must be absolute, as in unix:///run/redis.sock");
    }
    url->endpoint_count = 1;
    return unescape(url->endpoints[0].host, sizeof((struct sockaddr_un){}.sun_path), path,
                    "socket's path", error);
}

static bool parse_primary_name(struct redis_url *url, struct text name, struct error *error)
{
    if (name.size == 0) {
        return refuse(error, "the primary's name is missing, as in redis-sentinel://A,B,C/NAME");
    }
    return unescape(url->primary_name, sizeof url->primary_name, name, "primary's name", error);
}

bool redis_url_parse(struct redis_url *url, struct text text, struct error *error)
{
    memset(url, 0, sizeof *url);
    struct text rest = text_trim(text);
    const struct scheme *scheme = schemes;
    while (!skip_prefix(&rest, scheme->prefix)) {
        if (++scheme == schemes + COUNT_OF(schemes)) {
            return refuse(error, "the URL must start with redis://, rediss://, unix://, "
                                 "redis-sentinel:// or redis-cluster://");
        }
    }
    url->topology = scheme->topology;
    url->tls = scheme->tls;
    if (memchr(rest.data, '\0', rest.size)) {
        return refuse(error, "the URL holds a NUL");
    }
    if (!parse_login(url, &rest, error)) {
        return false;
    }

    struct text path = cut(&rest, '?');
    if (scheme->default_port == 0) {
        return parse_socket(url, path, error) && parse_database(url, text_of(""), rest, error);
    }
    return parse_endpoints(url, cut(&path, '/'), scheme->default_port, error) &&
           (url->topology != REDIS_SENTINEL || parse_primary_name(url, cut(&path, '/'), error)) &&
           parse_database(url, path, rest, error);
}

bool redis_endpoint_set(struct redis_endpoint *endpoint, struct text host, int64_t port)
{
    if (host.size == 0 || host.size >= sizeof endpoint->host || port < 1 || port > UINT16_MAX) {
        return false;
    }
    memcpy(endpoint->host, host.data, host.size);
    endpoint->host[host.size] = '\0';
    endpoint->port = (uint16_t)port;
    return true;
}

bool redis_endpoint_equal(const struct redis_endpoint *a, const struct redis_endpoint *b)
{
    return a->port == b->port && strcasecmp(a->host, b->host) == 0;
}

struct redis_endpoint_name redis_endpoint_name(const struct redis_endpoint *endpoint)
{
    struct redis_endpoint_name name;
    if (endpoint->port == 0) {
        snprintf(name.text, sizeof name.text, "%s", endpoint->host);
    } else if (strchr(endpoint->host, ':')) {
        snprintf(name.text, sizeof name.text, "[%s]:%u", endpoint->host, endpoint->port);
    } else {
        snprintf(name.text, sizeof name.text, "%s:%u", endpoint->host, endpoint->port);
    }
    return name;
}
