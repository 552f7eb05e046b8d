/* One ID of each kind.
 *
 *     cc client/examples/c/ids.c $(pkg-config --cflags --libs firn) -o build/ids
 *     build/ids [SERVERS] */
#include <inttypes.h>
#include <stdio.h>

#include <firn.h>

static firn_status print_ids(firn_client *client)
{
    int64_t id;
    firn_status status = firn_next(client, &id);
    if (status == FIRN_OK) {
        printf("snowflake %" PRId64 "\n", id);
    }

    const char *kinds[] = {"time", "business", "uuid7", "uuid4"};
    for (size_t i = 0; i < sizeof kinds / sizeof kinds[0] && status == FIRN_OK; i++) {
        char text[FIRN_TEXT_SIZE];
        status = firn_next_text(client, kinds[i], "USER123", text, sizeof text);
        if (status == FIRN_OK) {
            printf("%s %s\n", kinds[i], text);
        }
    }
    return status;
}

int main(int argc, char **argv)
{
    firn_client *client;
    firn_status status = firn_open(&client, argc > 1 ? argv[1] : NULL, NULL);
    if (status == FIRN_OK) {
        status = print_ids(client);
    }
    if (status != FIRN_OK) {
        fprintf(stderr, "%s: %s\n", firn_status_name(status), firn_last_error());
    }
    firn_close(client);
    return status != FIRN_OK;
}
