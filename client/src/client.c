#include "client.h"

#include <stdlib.h>

#include "failure.h"
#include "fork.h"

const char *firn_version()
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
        return nullptr;
    }
    instance->epoch = fork_epoch;
    instance->router = router_new(&client->settings);
    instance->cache = instance->router ? cache_new(instance->router, &client->tag) : nullptr;
    if (!instance->cache) {
        free_instance(instance);
        return nullptr;
    }
    return instance;
}

firn_status client_renew_instance(firn_client *client, struct instance **instance)
{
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

firn_status firn_open(firn_client **client, const char *servers, const firn_options *options)
{
    *client = nullptr;
    firn_client *opened = fork_is_watched() ? calloc(1, sizeof *opened) : nullptr;
    if (!opened) {
        return FAIL_NO_MEMORY();
    }
    opened->serial = fork_next_serial();
    opened->tag = opened->serial;
    firn_status status = settings_load(&opened->settings, servers, options);
    if (status) {
        firn_close(opened);
        return status;
    }
    *client = opened;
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
