#include "redis/resp.h"

#include <string.h>
#include <sys/socket.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>

#include "base/memory.h"

enum {
    LIBEVENT_READ_BYTES = 4096
};

void resp_write(struct evbuffer *out, const char **words)
{
    int count = 0;
    while (words[count]) {
        count++;
    }
    char *command = nullptr;
    long long size = redisFormatCommandArgv(&command, count, words, nullptr);
    evbuffer_add(out, memory_required(command), (size_t)size);
    redisFreeCommand(command);
}

void resp_feed(redisReader *reader, struct bufferevent *stream)
{
    struct evbuffer *input = bufferevent_get_input(stream);
    size_t size = evbuffer_get_length(input);
    redisReaderFeed(reader, (const char *)evbuffer_pullup(input, -1), size);
    evbuffer_drain(input, size);

    /* libevent reads so little in each turn of the loop that a busy loop would starve a pipeline.
     */
    if (size == LIBEVENT_READ_BYTES && !bufferevent_openssl_get_ssl(stream)) {
        char more[64 * 1024];
        ssize_t more_size = recv(bufferevent_getfd(stream), more, sizeof more, MSG_DONTWAIT);
        if (more_size > 0) {
            redisReaderFeed(reader, more, (size_t)more_size);
        }
    }
}

bool resp_read(redisReader *reader, redisReply **reply, struct error *error)
{
    void *object = nullptr;
    if (redisReaderGetReply(reader, &object) != REDIS_OK) {
        return error_set(error, STATUS_UNAVAILABLE, "the answer is not in Redis's protocol (%s)",
                         reader->errstr);
    }
    *reply = object;
    return true;
}

bool resp_is_error(const redisReply *reply, const char *code)
{
    if (reply->type != REDIS_REPLY_ERROR) {
        return false;
    }
    size_t size = strlen(code);
    return strncmp(reply->str, code, size) == 0 &&
           (reply->str[size] == ' ' || reply->str[size] == '\0');
}

const char *resp_field(const redisReply *reply, const char *name)
{
    for (size_t i = 0; reply->type == REDIS_REPLY_ARRAY && i + 1 < reply->elements; i += 2) {
        const redisReply *key = reply->element[i], *value = reply->element[i + 1];
        if (key->type == REDIS_REPLY_STRING && strcmp(key->str, name) == 0) {
            return value->type == REDIS_REPLY_STRING ? value->str : nullptr;
        }
    }
    return nullptr;
}

const char *resp_info(const char *info, const char *name)
{
    size_t size = strlen(name);
    for (const char *found = info; (found = strstr(found, name)); found++) {
        if (found > info && found[-1] == '\n' && found[size] == ':') {
            return found + size + 1;
        }
    }
    return "";
}
