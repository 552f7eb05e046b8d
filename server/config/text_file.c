#include "config/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* `bytes` has room for one more than the limit: a NUL, or the sign of a larger file. */
static bool read_bytes(const char *path, char *bytes, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "%s", strerror(errno));
    }
    size_t size = fread(bytes, 1, TEXT_FILE_MAX_BYTES + 1, file);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "%s", strerror(failure));
    }
    if (size > TEXT_FILE_MAX_BYTES) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "it is larger than 1 MiB");
    }
    if (memchr(bytes, '\0', size)) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "it is UTF-16 or binary; save it as UTF-8");
    }
    bytes[size] = '\0'; // NOLINT(clang-analyzer-security.ArrayBound): checked above
    return true;
}

static char *with_plain_lines(const char *in, struct arena *arena)
{
    char *text = arena_alloc(arena, strlen(in) + 2);
    char *out = text;
    for (in += text_bom_size(in); *in; in++) {
        if (*in != '\r') {
            *out++ = *in;
        } else if (in[1] != '\n') {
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
    char *bytes = memory_resize(nullptr, TEXT_FILE_MAX_BYTES + 1);
    char *text = nullptr;
    if (read_bytes(path, bytes, error)) {
        text = with_plain_lines(bytes, arena);
    } else {
        error_wrap(error, "cannot read %s", path);
    }
    free(bytes);
    return text;
}
