/* firn next: draws exactly the IDs that it prints, a portion at a time. */
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "print.h"
#include "progress.h"
#include "thread.h"
#include "values.h"
#include "wire/decimal.h"

enum {
    MOST_NUMBERS = 1 << 18,
    MOST_TEXTS = 1 << 13,
    FIRST_PORTION = 1024,
    /* A portion is sized to take about this long, so that a slow kind stays inside the deadline. */
    PORTION_MS = 50,
    OUTPUT_BYTES = 1 << 16,
    LONGEST_ITEM = 2 * FIRN_TEXT_SIZE + 16
};

struct output {
    bool json;
    char bytes[OUTPUT_BYTES + LONGEST_ITEM];
};

static union {
    int64_t numbers[MOST_NUMBERS];
    char texts[MOST_TEXTS][FIRN_TEXT_SIZE];
} portion;

static char *flush(struct output *output, const char *end)
{
    fwrite(output->bytes, 1, (size_t)(end - output->bytes), stdout);
    return output->bytes;
}

static inline char *open_item(struct output *output, char *end, bool is_first)
{
    end = end - output->bytes >= OUTPUT_BYTES ? flush(output, end) : end;
    if (!output->json) {
        return end;
    }
    return is_first ? stpcpy(end, "{\"ids\":[\"") : stpcpy(end, ",\"");
}

/* Neighbours differ only in their last eight digits, so the rest is written once and copied. */
static void write_numbers(struct output *output, size_t count, bool is_first)
{
    const uint64_t eight_digits = 100000000;
    char *end = output->bytes, closer = output->json ? '"' : '\n', head[16] = "";
    uint64_t base = 0;
    size_t head_size = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t id = (uint64_t)portion.numbers[i];
        if (id - base >= eight_digits) {
            base = id - id % eight_digits;
            head_size = base ? decimal_width(id / eight_digits) : 0;
            decimal_write(head, id / eight_digits, head_size);
        }
        end = open_item(output, end, is_first && i == 0);
        memcpy(end, head, sizeof head);
        end = base ? decimal_write(end + head_size, id - base, 8)
                   : decimal_write_signed(end, (int64_t)id);
        *end++ = closer;
    }
    flush(output, end);
}

/* An ID is UTF-8 without control characters, so JSON needs only these two escaped. */
static char *write_escaped(char *end, const char *text)
{
    for (;;) {
        size_t plain = strcspn(text, "\"\\");
        end = mempcpy(end, text, plain);
        text += plain;
        if (!*text) {
            return end;
        }
        *end++ = '\\';
        *end++ = *text++;
    }
}

static void write_texts(struct output *output, size_t count, bool is_first)
{
    char *end = output->bytes;
    for (size_t i = 0; i < count; i++) {
        end = open_item(output, end, is_first && i == 0);
        end = output->json ? write_escaped(end, portion.texts[i]) : stpcpy(end, portion.texts[i]);
        *end++ = output->json ? '"' : '\n';
    }
    flush(output, end);
}

int next_run(const struct invocation *invocation)
{
    static struct output output;
    output.json = invocation->json;
    const char *kind, *user = invocation->arguments->texts[OPTION_USER];
    firn_status status = values_read_kind(invocation->operands[0], &kind);
    bool is_text = kind;
    uint64_t total = (uint64_t)arguments_number_or(invocation->arguments, OPTION_COUNT, 1);
    size_t size = FIRST_PORTION;
    setvbuf(stdout, nullptr, _IONBF, 0);

    struct progress progress = progress_start(!isatty(STDOUT_FILENO));
    for (uint64_t done = 0; done < total && !status && !ferror(stdout);) {
        size_t count = (size_t)MIN(size, total - done);
        int64_t started_ms = thread_now_ms();
        status = is_text ? firn_next_text_many(invocation->client, kind, user, portion.texts[0],
                                               FIRN_TEXT_SIZE, count)
                         : firn_next_many(invocation->client, portion.numbers, count);
        size = thread_now_ms() - started_ms < PORTION_MS ? size * 2 : MAX(size / 2, FIRST_PORTION);
        size = MIN(size, is_text ? MOST_TEXTS : MOST_NUMBERS);
        if (!status) {
            (is_text ? write_texts : write_numbers)(&output, count, done == 0);
            done += count;
            progress_show(&progress, "drawing", (double)done / (double)total, done);
        }
    }
    progress_end(&progress);
    if (status) {
        /* The JSON is left open, so that no reader mistakes it for the whole. */
        return print_failure(invocation, status);
    }
    if (output.json) {
        puts(total > 0 ? "]}" : "{\"ids\":[]}");
    }
    return 0;
}
