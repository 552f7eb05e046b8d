#include "config/secret_file.h"

#include "config/text_file.h"
#include "config/value.h"

static bool read_lines(const char *path, struct arena *arena, struct string_list *lines,
                       struct error *error)
{
    const char *text = text_file_read(path, arena, error);
    if (!text) {
        return false;
    }
    *lines = value_split(text, "\n", arena);
    return lines->count > 0 || error_set(error, STATUS_INVALID_ARGUMENT, "%s is empty", path);
}

const char *secret_file_read(const char *path, struct arena *arena, struct error *error)
{
    struct string_list lines;
    if (!read_lines(path, arena, &lines, error)) {
        return nullptr;
    }
    if (lines.count > 1) {
        error_set(error, STATUS_INVALID_ARGUMENT, "%s has %zu lines; it must hold only the secret",
                  path, lines.count);
        return nullptr;
    }
    return lines.items[0];
}

bool secret_file_read_list(const char *path, struct arena *arena, struct string_list *secrets,
                           struct error *error)
{
    struct string_list lines;
    if (!read_lines(path, arena, &lines, error)) {
        return false;
    }
    *secrets = (struct string_list){.items = lines.items};
    for (size_t i = 0; i < lines.count; i++) {
        if (lines.items[i][0] != '#') {
            secrets->items[secrets->count++] = lines.items[i];
        }
    }
    return secrets->count > 0 ||
           error_set(error, STATUS_INVALID_ARGUMENT, "%s holds only comments", path);
}
