/* A program that knows Firn only as an installed library. */
#include <inttypes.h>
#include <stdio.h>

#include <firn.h>

int main(void)
{
    firn_client *client;
    if (firn_open(&client, NULL, NULL) != FIRN_OK) {
        return 1;
    }
    int64_t id = 0;
    firn_status status = firn_next(client, &id);
    printf("%" PRId64 "\n", id);
    firn_close(client);
    return status != FIRN_OK;
}
