#include "failure.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wire/text.h"

/* The message is on the heap because the library's thread-local data must stay small enough for
 * dlopen: see snowflakes.c. */
static pthread_key_t message_key;
static bool has_key;

[[gnu::constructor]]
static void create_key()
{
    has_key = pthread_key_create(&message_key, free) == 0;
}

static void make_printable(char *message)
{
    for (size_t at = 0, size = strlen(message); at < size;) {
        size_t character = text_printable_size((struct text){message + at, size - at});
        if (character == 0) {
            message[at++] = '?';
        }
        at += character;
    }
}

void failure_record(const char *format, ...)
{
    char message[FAILURE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    make_printable(message);

    if (has_key) {
        char *previous = pthread_getspecific(message_key);
        char *copy = strdup(message);
        free(pthread_setspecific(message_key, copy) == 0 ? previous : copy);
    }
}

const char *firn_last_error()
{
    const char *message = has_key ? pthread_getspecific(message_key) : nullptr;
    return message ? message : "";
}

const char *firn_status_name(firn_status status)
{
    static const char *const names[] = {
        [FIRN_OK] = "OK",
        [FIRN_CANCELLED] = "CANCELLED",
        [FIRN_UNKNOWN] = "UNKNOWN",
        [FIRN_INVALID_ARGUMENT] = "INVALID_ARGUMENT",
        [FIRN_DEADLINE_EXCEEDED] = "DEADLINE_EXCEEDED",
        [FIRN_NOT_FOUND] = "NOT_FOUND",
        [FIRN_ALREADY_EXISTS] = "ALREADY_EXISTS",
        [FIRN_PERMISSION_DENIED] = "PERMISSION_DENIED",
        [FIRN_RESOURCE_EXHAUSTED] = "RESOURCE_EXHAUSTED",
        [FIRN_FAILED_PRECONDITION] = "FAILED_PRECONDITION",
        [FIRN_ABORTED] = "ABORTED",
        [FIRN_OUT_OF_RANGE] = "OUT_OF_RANGE",
        [FIRN_UNIMPLEMENTED] = "UNIMPLEMENTED",
        [FIRN_INTERNAL] = "INTERNAL",
        [FIRN_UNAVAILABLE] = "UNAVAILABLE",
        [FIRN_DATA_LOSS] = "DATA_LOSS",
        [FIRN_UNAUTHENTICATED] = "UNAUTHENTICATED",
    };
    return names[(unsigned)status <= FIRN_UNAUTHENTICATED ? status : FIRN_UNKNOWN];
}
