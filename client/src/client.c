#include "client.h"

#include <stdlib.h>

#include "failure.h"
#include "fork.h"

const char *firn_version(void)
{
    return FIRN_VERSION;
}

static void free_instance(struct instance *instance)
{
    cache_free(instance->cache);
    router_free(instance->router);
    free(instance);
}

static struct instance *new_instance(firn_client *client)
{
    struct instance *instance = calloc(1, sizeof *instance);
    if (!instance) {
        return NULL;
    }
    instance->epoch = fork_epoch;
    instance->router = router_new(&client->settings);
    instance->cache = instance->router ? cache_new(instance->router, &client->tag) : NULL;
    if (!instance->cache) {
        free_instance(instance);
        return NULL;
    }
    return instance;
}

firn_status client_instance(firn_client *client, struct instance **instance)
{
    if (!client) {
        return FAIL(FIRN_INVALID_ARGUMENT, "the client is NULL: did firn_open fail?");
    }
    *instance = client->instance;
    if (*instance && (*instance)->epoch == fork_epoch) {
        return FIRN_OK;
    }
    struct instance *fresh = new_instance(client);
    if (!fresh) {
        return FAIL_NO_MEMORY();
    }
    if (atomic_compare_exchange_strong(&client->instance, instance, fresh)) {
        *instance = fresh;
    } else {
        free_instance(fresh);
    }
    return FIRN_OK;
}

firn_status client_call(firn_client *client, struct exchange *exchange)
{
    struct instance *instance;
    firn_status status = client_instance(client, &instance);
    return status ? status : exchange_run(instance->router, exchange);
}

firn_status firn_open(firn_client **opened, const char *servers, const firn_options *options)
{
    *opened = NULL;
    firn_client *client = fork_is_watched() ? calloc(1, sizeof *client) : NULL;
    if (!client) {
        return FAIL_NO_MEMORY();
    }
    client->serial = fork_next_serial();
    client->tag = client->serial;
    firn_status status = settings_load(&client->settings, servers, options);
    if (status) {
        firn_close(client);
        return status;
    }
    *opened = client;
    return FIRN_OK;
}

void firn_close(firn_client *client)
{
    if (!client) {
        return;
    }
    struct instance *instance = client->instance;
    if (instance && instance->epoch == fork_epoch) {
        free_instance(instance);
    }
    settings_free(&client->settings);
    free(client);
}
