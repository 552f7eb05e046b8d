#include "server.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/un.h>

#include "failure.h"

enum {
    DEFAULT_PORT = 7470
};

static const char *const prefixes[] = {
    [SCHEME_TCP] = "tcp://",
    [SCHEME_TLS] = "tls+tcp://",
    [SCHEME_IPC] = "ipc://",
};

/* The parsers return what is wrong, or nullptr. */

static const char *parse_port(struct server *server, const char *digits)
{
    unsigned long port = strtoul(digits, nullptr, 10);
    if (digits[strspn(digits, "0123456789")] != '\0' || port < 1 || port > UINT16_MAX) {
        return "the port must be a number from 1 to 65535";
    }
    server->port = (uint16_t)port;
    return nullptr;
}

static const char *parse_authority(struct server *server, char *authority)
{
    size_t size = strlen(authority);
    if (size > 0 && authority[size - 1] == '/') {
        authority[size - 1] = '\0';
    }
    if (strpbrk(authority, " \t\r\n/@?#")) {
        return "expected HOST:PORT, with commas between servers";
    }
    bool bracketed = authority[0] == '[';
    const char *host = authority + bracketed;
    size_t host_size = strcspn(host, bracketed ? "]" : ":");
    const char *rest = host + host_size + (bracketed && host[host_size] == ']');
    if (strchr(rest, ':') != strrchr(rest, ':') || (bracketed && host[host_size] != ']')) {
        return "an IPv6 address goes in brackets, as in [::1]:7470";
    }
    if (host_size == 0 || host_size >= sizeof server->host) {
        return "the host must have 1 to 255 characters";
    }
    memcpy(server->host, host, host_size);
    return *rest ? parse_port(server, rest + (*rest == ':')) : nullptr;
}

static const char *parse_path(struct server *server, const char *path)
{
    size_t size = strlen(path);
    if (size == 0 || size >= sizeof((struct sockaddr_un){}.sun_path)) {
        return "a socket's path must have 1 to 107 bytes";
    }
    memcpy(server->host, path, size + 1);
    return nullptr;
}

static const char *parse(struct server *server, char *url)
{
    for (enum scheme scheme = SCHEME_TCP; scheme <= SCHEME_IPC; scheme++) {
        size_t size = strlen(prefixes[scheme]);
        if (strncasecmp(url, prefixes[scheme], size) == 0) {
            server->scheme = scheme;
            return scheme == SCHEME_IPC ? parse_path(server, url + size)
                                        : parse_authority(server, url + size);
        }
    }
    if (strstr(url, "://") || url[0] == '/') {
        return "expected tcp://, tls+tcp:// or ipc:// and one of the daemon's \"listen\" addresses";
    }
    return parse_authority(server, url);
}

firn_status server_parse(struct server *server, struct text entry)
{
    *server = (struct server){.scheme = SCHEME_TCP, .port = DEFAULT_PORT};
    char url[sizeof server->url] = "";
    if (entry.size >= sizeof url) {
        return FAIL(FIRN_INVALID_ARGUMENT, "server \"%.40s...\": too long", entry.data);
    }
    memcpy(url, entry.data, entry.size);
    const char *fault = parse(server, url);
    if (fault && strchr(url, '@')) {
        return FAIL(FIRN_INVALID_ARGUMENT, "a server's URL takes no password: use FIRN_TOKEN");
    }
    if (fault) {
        return FAIL(FIRN_INVALID_ARGUMENT, "server \"%.*s\": %s", (int)entry.size, entry.data,
                    fault);
    }
    server_write_url(server, server->host, url, sizeof url);
    memcpy(server->url, url, sizeof url);
    return FIRN_OK;
}

void server_write_url(const struct server *server, const char *host, char *url, size_t size)
{
    const char *prefix = prefixes[server->scheme];
    if (server->scheme == SCHEME_IPC) {
        snprintf(url, size, "%s%s", prefix, host);
    } else {
        snprintf(url, size, strchr(host, ':') ? "%s[%s]:%u" : "%s%s:%u", prefix, host,
                 server->port);
    }
}
