#include "redis/reply.h"

size_t reply_size(const redisReply *array)
{
    return array && array->type == REDIS_REPLY_ARRAY ? array->elements : 0;
}

const redisReply *reply_element(const redisReply *array, size_t index)
{
    return index < reply_size(array) ? array->element[index] : nullptr;
}

struct text reply_text(const redisReply *array, size_t index)
{
    const redisReply *element = reply_element(array, index);
    if (!element || element->type != REDIS_REPLY_STRING) {
        return text_of("");
    }
    return (struct text){element->str, element->len};
}

const char *reply_string(const redisReply *array, size_t index)
{
    return reply_text(array, index).data;
}

int64_t reply_integer(const redisReply *array, size_t index)
{
    const redisReply *element = reply_element(array, index);
    return element && element->type == REDIS_REPLY_INTEGER ? element->integer : 0;
}
