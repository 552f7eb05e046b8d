#include "transport/http/origin.h"

#include <string.h>
#include <strings.h>

static bool is_on_host(const char *url, const char *host)
{
    const char *scheme_end = strstr(url, "://");
    if (!scheme_end || !host) {
        return false;
    }
    const char *authority = scheme_end + strlen("://");
    size_t size = strcspn(authority, "/");
    return size == strlen(host) && strncasecmp(authority, host, size) == 0;
}

bool origin_check(const struct headers *headers, struct error *error)
{
    const char *site = headers->fetch_site;
    const char *page = headers->origin ? headers->origin : headers->referer;
    /* The browser's own verdict comes first, since a proxy may have rewritten Host. */
    bool own = site ? strcmp(site, "same-origin") == 0 || strcmp(site, "none") == 0
                    : !page || is_on_host(page, headers->host);
    return own || error_set(error, STATUS_PERMISSION_DENIED,
                            "a web page on another origin may not call this daemon");
}

static bool ends_with(struct text name, const char *suffix)
{
    size_t size = strlen(suffix);
    return name.size >= size && strncasecmp(name.data + name.size - size, suffix, size) == 0;
}

/* A browser never looks up a name that is all digits and dots. */
static bool is_loopback_address(const char *host)
{
    if (strncmp(host, "127.", strlen("127.")) == 0) {
        return strspn(host, "0123456789.") == strcspn(host, ":");
    }
    return strncmp(host, "[::1]", strlen("[::1]")) == 0;
}

bool origin_check_host(const char *host, const char *own_address, struct error *error)
{
    if (!host || !*host || is_loopback_address(host)) {
        return true;
    }
    struct text name = {host, strcspn(host, ":")};
    if (name.size > 0 && name.data[name.size - 1] == '.') {
        name.size--;
    }
    bool is_own = host[0] != '[' && name.size == strcspn(own_address, ":") &&
                  strncasecmp(name.data, own_address, name.size) == 0;
    bool is_local = ends_with(name, name.size == strlen("localhost") ? "localhost" : ".localhost");
    return is_own || is_local ||
           error_set(error, STATUS_PERMISSION_DENIED,
                     "without a token, a loopback daemon answers only to localhost, 127.0.0.1 "
                     "or [::1], not to Host \"%.100s\"",
                     host);
}
