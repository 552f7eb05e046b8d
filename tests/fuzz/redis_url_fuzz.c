/* A Redis URL. Each endpoint's name must parse back to that endpoint. */
#include <stdio.h>

#include "fuzz.h"
#include "redis/url.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct redis_url url, again;
    struct error error;
    if (!redis_url_parse(&url, (struct text){(const char *)data, size}, &error)) {
        fuzz_check_error(&error);
        return 0;
    }
    assert(url.endpoint_count >= 1 && url.endpoint_count <= REDIS_MAX_ENDPOINTS);
    assert(url.database >= 0);
    assert((url.topology == REDIS_SENTINEL) == (url.primary_name[0] != '\0'));
    for (size_t i = 0; i < url.endpoint_count; i++) {
        const struct redis_endpoint *endpoint = &url.endpoints[i];
        assert(endpoint->host[0]);
        if (endpoint->port != 0) {
            char text[2 * REDIS_HOST_BYTES];
            snprintf(text, sizeof text, "redis://%s", redis_endpoint_name(endpoint).text);
            assert(redis_url_parse(&again, text_of(text), &error));
            assert(redis_endpoint_equal(endpoint, again.endpoints));
        }
    }
    return 0;
}
