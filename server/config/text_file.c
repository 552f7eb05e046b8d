#include "config/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

/* `bytes` has room for one more than the limit, so that a larger file shows. */
static bool read_bytes(const char *path, char *bytes, size_t *size, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "%s", strerror(errno));
    }
    *size = fread(bytes, 1, TEXT_FILE_MAX_BYTES + 1, file);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "%s", strerror(failure));
    }
    if (*size > TEXT_FILE_MAX_BYTES) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "it is larger than 1 MiB");
    }
    if (memchr(bytes, '\0', *size)) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "it is UTF-16 or binary; save it as UTF-8");
    }
    return true;
}

static char *with_plain_lines(const char *bytes, size_t size, struct arena *arena)
{
    char *text = arena_alloc(arena, size + 2);
    char *out = text;
    size_t mark_size = strlen(BYTE_ORDER_MARK);
    bool marked = size >= mark_size && memcmp(bytes, BYTE_ORDER_MARK, mark_size) == 0;
    for (size_t i = marked ? mark_size : 0; i < size; i++) {
        if (bytes[i] != '\r') {
            *out++ = bytes[i];
        } else if (i + 1 == size || bytes[i + 1] != '\n') {
            *out++ = '\n';
        }
    }
    if (out > text && out[-1] != '\n') {
        *out++ = '\n';
    }
    *out = '\0';
    return text;
}

char *text_file_read(const char *path, struct arena *arena, struct error *error)
{
    char *bytes = memory_resize(NULL, TEXT_FILE_MAX_BYTES + 1);
    size_t size = 0;
    char *text = NULL;
    if (read_bytes(path, bytes, &size, error)) {
        text = with_plain_lines(bytes, size, arena);
    } else {
        error_wrap(error, "cannot read %s", path);
    }
    free(bytes);
    return text;
}
