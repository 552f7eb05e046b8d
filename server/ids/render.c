/* A batch is a table: one row per ID, one column per field. The first row is written in full and
 * copied down, and then each column that varies gets a tight loop of its own. */
#include "ids/render.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

#include "ids/code.h"
#include "ids/fields.h"
#include "ids/uuid.h"
#include "wire/decimal.h"

enum {
    MAX_ROWS = 1024, /* stays in the cache, yet spreads the fixed cost of asking for randomness */
    GROUP_DIGITS = 4,
    GROUP_RANGE = 10000,
};

struct column {
    char *top;
    size_t width, rows, stride;
};

/* The value of {seq} or {snowflake} in a span's first ID, and its growth from row to row. */
struct series {
    uint64_t first, step;
};

static struct series series_of(const struct template *template, const struct id_span *span)
{
    struct series series = {(uint64_t)span->snowflake, 1};
    if (template->needs.number) {
        series = (struct series){(uint64_t)span->number, (uint64_t)span->step};
    }
    assert(series.first <= INT64_MAX && series.step > 0);
    return series;
}

struct id_shape render_measure(const struct template *template, const struct id_span *span)
{
    struct id_shape shape = {.count = span->count, .width = (uint32_t)template->fixed_bytes};
    size_t number_width = 0;
    if (template->widening) {
        struct series series = series_of(template, span);
        number_width = MAX(decimal_width(series.first), template->widening->width);
        shape.width += (uint32_t)number_width;
        if (decimal_width(series.first + (span->count - 1) * series.step) > number_width) {
            uint64_t too_wide = 1;
            for (size_t i = 0; i < number_width; i++) {
                too_wide *= 10;
            }
            shape.count = (uint32_t)((too_wide - 1 - series.first) / series.step + 1);
        }
    }
    for (const struct field *field = template->fields; template->user && field < template->user;
         field++) {
        shape.user_offset += (uint32_t)(field == template->widening ? number_width : field->width);
    }
    return shape;
}

struct id_shape render_share(const struct template *template, struct id_shape shape)
{
    const struct field *field = template->fields;
    for (; field->steady; field++) {
        shape.prefix_width += (uint32_t)field->width;
    }
    shape.prefix_width += field->token == TOKEN_UUID7 ? UUID_TIME_BYTES : 0;
    shape.width -= shape.prefix_width;
    shape.user_offset -= template->user ? shape.prefix_width : 0;
    return shape;
}

/* Writes the last `size` digits of a value below GROUP_RANGE, without a loop in the usual case. */
static inline void put_group(char *out, uint32_t value, size_t size)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    if (size == GROUP_DIGITS) {
        memcpy(out, pairs + value / 100 * 2, 2);
        memcpy(out + 2, pairs + value % 100 * 2, 2);
        return;
    }
    for (; size > 0; value /= 10) {
        out[--size] = (char)('0' + value % 10);
    }
}

/* Every row already holds the first value, and seldom differs from it before the last group. */
static void fill_series(struct column column, struct series series)
{
    uint64_t low = series.first % GROUP_RANGE;
    size_t size = MIN(column.width, GROUP_DIGITS);
    size_t row = 1;
    for (; row < column.rows && (low += series.step) < GROUP_RANGE; row++) {
        put_group(column.top + row * column.stride + column.width - size, (uint32_t)low, size);
    }
    for (; row < column.rows; row++) {
        decimal_write(column.top + row * column.stride, series.first + row * series.step,
                      column.width);
    }
}

static void fill_codes(struct column column, const struct id_span *span)
{
    int64_t number = span->number, step = span->step, granted_ms = span->granted_ms;
    for (size_t row = 0; row < column.rows; row++) {
        uint32_t code = code_of(number + (int64_t)row * step, granted_ms);
        char text[CODE_BYTES] = {CODE_ALPHABET[code >> 15], CODE_ALPHABET[code >> 10 & 31],
                                 CODE_ALPHABET[code >> 5 & 31], CODE_ALPHABET[code & 31]};
        memcpy(column.top + row * column.stride, text, CODE_BYTES);
    }
}

static void fill_random_base32(struct column column, render_random *random)
{
    uint8_t bytes[MAX_ROWS * FIELD_MAX_RANDOM_BYTES];
    random(bytes, column.rows * column.width);
    for (size_t row = 0; row < column.rows; row++) {
        for (size_t i = 0; i < column.width; i++) {
            column.top[row * column.stride + i] = CODE_ALPHABET[bytes[row * column.width + i] & 31];
        }
    }
}

/* Four digits take 32 bits, so no group is likelier than another by 3 parts in a million. */
static void fill_random_digits(struct column column, render_random *random)
{
    uint32_t draws[MAX_ROWS];
    for (size_t done = 0; done < column.width; done += GROUP_DIGITS) {
        size_t size = MIN(column.width - done, GROUP_DIGITS);
        random(draws, column.rows * sizeof *draws);
        for (size_t row = 0; row < column.rows; row++) {
            uint32_t group = (uint32_t)((uint64_t)draws[row] * GROUP_RANGE >> 32);
            put_group(column.top + row * column.stride + done, group, size);
        }
    }
}

static void fill_uuids(struct column column, enum token token, const struct layout *layout,
                       const struct id_span *span, render_random *random)
{
    struct uuid uuids[MAX_ROWS];
    if (token == TOKEN_UUID7) {
        uint64_t draws[MAX_ROWS];
        random(draws, column.rows * sizeof *draws);
        uuid_make_v7(uuids, draws, column.rows, layout, span->snowflake);
    } else {
        random(uuids, column.rows * sizeof *uuids);
        uuid_stamp_v4(uuids, column.rows);
    }
    uuid_write(uuids, column.rows, column.width == UUID_TEXT_BYTES, column.top, column.stride);
}

static uint64_t node_of(const struct layout *layout, int64_t snowflake)
{
    return (uint64_t)snowflake & ((UINT64_C(1) << fields_node_bits(layout)) - 1);
}

static uint64_t datacenter_of(const struct layout *layout, int64_t snowflake)
{
    if (layout->datacenter != SETTING_UNSET) {
        return (uint64_t)layout->datacenter;
    }
    return node_of(layout, snowflake) >> (layout->worker_bits + layout->sequence_bits);
}

/* A span can run on from one datacenter's last slot into the next one's first. */
static void fill_datacenters(struct column column, const struct layout *layout, int64_t snowflake)
{
    for (size_t row = 1; layout->datacenter == SETTING_UNSET && row < column.rows; row++) {
        decimal_write(column.top + row * column.stride,
                      datacenter_of(layout, snowflake + (int64_t)row), column.width);
    }
}

/* The value of a decimal field in the span's first ID. */
static uint64_t first_value(const struct template *template, enum token token,
                            const struct id_span *span)
{
    const struct layout *layout = template->rules.layout;
    switch (token) {
    case TOKEN_YEAR:
        return (uint64_t)span->date.year;
    case TOKEN_SHORT_YEAR:
        return (uint64_t)span->date.year % 100;
    case TOKEN_MONTH:
        return (uint64_t)span->date.month;
    case TOKEN_DAY:
        return (uint64_t)span->date.day;
    case TOKEN_TIME:
        return calendar_to_digits(layout_unpack(layout, span->snowflake).unix_ms +
                                  template->rules.time_offset_ms);
    case TOKEN_NODE:
        return node_of(layout, span->snowflake);
    case TOKEN_DATACENTER:
        return datacenter_of(layout, span->snowflake);
    case TOKEN_SNOWFLAKE:
    case TOKEN_SEQ:
        return series_of(template, span).first;
    default:
        return 0;
    }
}

static void fill_column(const struct template *template, enum token token, struct column column,
                        const struct id_span *span, render_random *random)
{
    const struct layout *layout = template->rules.layout;
    switch (token) {
    case TOKEN_SNOWFLAKE:
    case TOKEN_SEQ:
        fill_series(column, series_of(template, span));
        break;
    case TOKEN_NODE:
        fill_series(column, (struct series){node_of(layout, span->snowflake), 1});
        break;
    case TOKEN_DATACENTER:
        fill_datacenters(column, layout, span->snowflake);
        break;
    case TOKEN_CODE:
        fill_codes(column, span);
        break;
    case TOKEN_RAND:
        fill_random_base32(column, random);
        break;
    case TOKEN_DIGITS:
        fill_random_digits(column, random);
        break;
    case TOKEN_UUID7:
    case TOKEN_UUID4:
        fill_uuids(column, token, layout, span, random);
        break;
    default:
        break;
    }
}

static size_t width_of(const struct template *template, const struct field *field,
                       struct id_shape shape)
{
    return field == template->widening ? shape.prefix_width + shape.width - template->fixed_bytes
                                       : field->width;
}

/* Writes the span's first ID, whole. */
static void write_first(const struct template *template, const struct id_span *span,
                        struct id_shape shape, render_random *random, char *out)
{
    const struct field *end = template->fields + template->field_count;
    struct column cell = {.top = out, .rows = 1};
    for (const struct field *field = template->fields; field < end; field++) {
        cell.width = width_of(template, field, shape);
        if (field->token == TOKEN_LITERAL) {
            *cell.top = field->literal;
        } else if (field->decimal && field->token != TOKEN_DIGITS) {
            decimal_write(cell.top, first_value(template, field->token, span), cell.width);
        } else {
            fill_column(template, field->token, cell, span, random);
        }
        cell.top += cell.width;
    }
}

/* The first row is already written. */
static void write_table(const struct template *template, const struct id_span *span,
                        struct id_shape shape, render_random *random, char *out)
{
    size_t stride = shape.width;
    bool only_uuid =
        template->field_count == 1 && template->uses[TOKEN_UUID7] + template->uses[TOKEN_UUID4] > 0;
    for (size_t rows = 1; !only_uuid && rows < span->count; rows *= 2) {
        memcpy(out + rows * stride, out, MIN(rows, span->count - rows) * stride);
    }
    const struct field *end = template->fields + template->field_count;
    struct column column = {.top = out, .rows = span->count, .stride = stride};
    size_t to_skip = shape.prefix_width;
    for (const struct field *field = template->fields; field < end; field++) {
        size_t width = width_of(template, field, shape), skipped = MIN(width, to_skip);
        to_skip -= skipped;
        column.width = width - skipped;
        fill_column(template, field->token, column, span, random);
        column.top += column.width;
    }
}

void render_write(const struct template *template, const struct id_span *span,
                  struct id_shape shape, render_random *random, char *out)
{
    assert(shape.count >= 1 && shape.count <= span->count);
    if (template->needs.snowflake) {
        int node_bits = fields_node_bits(template->rules.layout);
        assert(span->snowflake >> node_bits == (span->snowflake + (shape.count - 1)) >> node_bits);
    }
    for (uint32_t done = 0; done < shape.count; done += MAX_ROWS) {
        struct id_span part = *span;
        part.count = MIN(shape.count - done, MAX_ROWS);
        part.snowflake += done;
        part.number += done * span->step;

        char first[LIMIT_TEXT_ID_BYTES];
        char *table = out + shape.prefix_width + (size_t)done * shape.width;
        write_first(template, &part, shape, random, first);
        memcpy(out, first, shape.prefix_width);
        memcpy(table, first + shape.prefix_width, shape.width);
        if (part.count > 1) {
            write_table(template, &part, shape, random, table);
        }
    }
}
