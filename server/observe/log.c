#include "observe/log.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"
#include "wire/text.h"

enum {
    LINE_BYTES = 4096, /* a pipe takes this much in one piece */
    VALUE_BYTES = 1024,
    KEY_BYTES = 64,
    ENDING_BYTES = 32, /* for the last character of a value that is cut, and what closes the line */

    REPEAT_WINDOW_MS = 10000,
    REPEATS_IN_WINDOW = 10,
    REPEAT_MESSAGES = 256,
};

static const char *const level_names[] = {"debug", "info", "warning", "error"};

static struct {
    enum log_level level;
    bool json;
    const char *instance;
} options = {.level = LOG_LEVEL_INFO};

/* How often one message has come lately. */
struct repeats {
    const char *message;
    int64_t window_end_ms;
    int64_t written, skipped;
};

static pthread_mutex_t repeats_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct repeats all_repeats[REPEAT_MESSAGES];

struct line {
    char bytes[LINE_BYTES];
    size_t size;
};

void log_configure(const char *level, const char *format, const char *instance)
{
    for (size_t i = 0; i < COUNT_OF(level_names); i++) {
        if (strcmp(level, level_names[i]) == 0) {
            options.level = (enum log_level)i;
        }
    }
    options.json = strcmp(format, "json") == 0;
    options.instance = instance;
}

bool log_enabled(enum log_level level)
{
    return level >= options.level;
}

/* Whether to write `message` now. If so, `skipped` is how many were left out since the last. */
static bool admit(const char *message, int64_t *skipped)
{
    int64_t now_ms = clock_boot_ms();
    pthread_mutex_lock(&repeats_mutex);
    struct repeats *repeats = all_repeats;
    while (repeats->message && repeats->message != message &&
           repeats < &all_repeats[REPEAT_MESSAGES - 1]) {
        repeats++;
    }
    repeats->message = message;
    if (now_ms >= repeats->window_end_ms) {
        repeats->window_end_ms = now_ms + REPEAT_WINDOW_MS;
        repeats->written = 0;
    }
    bool admitted = repeats->written < REPEATS_IN_WINDOW;
    *skipped = repeats->skipped;
    repeats->written += admitted;
    repeats->skipped = admitted ? 0 : repeats->skipped + 1;
    pthread_mutex_unlock(&repeats_mutex);
    return admitted;
}

static void put_text(struct line *line, struct text text)
{
    memcpy(line->bytes + line->size, text.data, text.size);
    line->size += text.size;
}

static void put(struct line *line, const char *string)
{
    put_text(line, text_of(string));
}

/* As a JSON string, which suits the text format too. */
static void put_quoted(struct line *line, struct text rest)
{
    size_t end = line->size + VALUE_BYTES;
    end = end < LINE_BYTES - ENDING_BYTES ? end : LINE_BYTES - ENDING_BYTES;
    put(line, "\"");
    while (rest.size > 0 && line->size < end) {
        size_t size = text_printable_size(rest);
        unsigned char first = (unsigned char)rest.data[0];
        if (size > 0) {
            put(line, first == '"' || first == '\\' ? "\\" : "");
            put_text(line, (struct text){rest.data, size});
        } else {
            char escape[8];
            snprintf(escape, sizeof escape, "\\u%04x", first < 0x80 ? first : 0xFFFDU);
            put(line, escape);
            size = 1;
        }
        rest.data += size;
        rest.size -= size;
    }
    put(line, rest.size > 0 ? "...\"" : "\"");
}

static bool is_one_word(struct text text)
{
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte <= ' ' || byte > '~' || strchr("\"\\=", byte)) {
            return false;
        }
    }
    return text.size <= KEY_BYTES;
}

static void put_field(struct line *line, struct log_field field)
{
    bool has_room = line->size + strlen(field.key) + KEY_BYTES + ENDING_BYTES < LINE_BYTES;
    if (!has_room || (field.text && !field.text[0])) {
        return;
    }
    put(line, options.json ? ",\"" : " ");
    put(line, field.key);
    put(line, options.json ? "\":" : "=");
    if (!field.text) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" PRId64, field.number);
        put(line, digits);
    } else if (!options.json && is_one_word(text_of(field.text))) {
        put(line, field.text);
    } else {
        put_quoted(line, text_of(field.text));
    }
}

static void put_time(struct line *line)
{
    int64_t now_ms = clock_wall_ms();
    struct tm parts;
    char text[40];
    size_t size = strftime(text, sizeof text, "%FT%T", gmtime_r(&(time_t){now_ms / 1000}, &parts));
    snprintf(text + size, sizeof text - size, ".%03dZ", (int)(now_ms % 1000));
    put(line, text);
}

static void put_opening(struct line *line, enum log_level level, const char *message)
{
    if (options.json) {
        put(line, "{\"time\":\"");
        put_time(line);
        put(line, "\"");
        put_field(line, LOG_TEXT("level", level_names[level]));
        put_field(line, LOG_TEXT("message", message));
    } else {
        put_time(line);
        put(line, " ");
        put(line, level_names[level]);
        put(line, " ");
        put_text(line, (struct text){message, strnlen(message, VALUE_BYTES)});
    }
}

void log_write(enum log_level level, const char *message, const struct log_field *fields)
{
    int64_t skipped = 0;
    if (!log_enabled(level) || (level >= LOG_LEVEL_WARNING && !admit(message, &skipped))) {
        return;
    }
    struct line line = {.size = 0};
    put_opening(&line, level, message);
    put_field(&line, LOG_TEXT("instance", options.instance));
    if (skipped > 0) {
        put_field(&line, LOG_NUMBER("skipped", skipped));
    }
    for (; fields->key; fields++) {
        put_field(&line, *fields);
    }
    put(&line, options.json ? "}\n" : "\n");
    fwrite(line.bytes, 1, line.size, stderr);
}
