#include "ids/decode.h"

#include <ctype.h>
#include <string.h>

#include "ids/code.h"
#include "ids/fields.h"
#include "ids/uuid.h"

enum {
    UNKNOWN = -1,
    LEAP_YEAR = 2000,
};

/* What the fields have said so far. Several may speak of one thing, and must agree. */
struct reading {
    int64_t values[TOKEN_COUNT]; /* {time} as Unix milliseconds */
    struct text user;
};

static bool agree(struct reading *reading, enum token token, int64_t value)
{
    int64_t before = reading->values[token];
    reading->values[token] = value;
    return before == UNKNOWN || before == value;
}

static bool agree_on_snowflake(struct reading *reading, const struct layout *layout,
                               struct snowflake parts)
{
    return layout_fits(layout, parts) && agree(reading, TOKEN_TIME, parts.unix_ms) &&
           agree(reading, TOKEN_NODE,
                 (int64_t)parts.slot << layout->sequence_bits | parts.sequence) &&
           agree(reading, TOKEN_DATACENTER, layout_datacenter(layout, parts.slot));
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool read_number(struct text text, int64_t *number)
{
    uint64_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!is_digit(text.data[i])) {
            return false;
        }
        value = value * 10 + (uint64_t)(text.data[i] - '0');
    }
    *number = (int64_t)value;
    return text.size <= FIELD_MAX_NUMBER_BYTES && value <= INT64_MAX;
}

/* Whether `text` is drawn from the first `radix` characters of base 32. */
static bool is_in_radix(struct text text, size_t radix)
{
    for (size_t i = 0; i < text.size; i++) {
        if (!memchr(CODE_ALPHABET, toupper((unsigned char)text.data[i]), radix)) {
            return false;
        }
    }
    return true;
}

static bool read_decimal(const struct template *template, const struct field *field,
                         struct text text, struct reading *reading)
{
    const struct layout *layout = template->rules.layout;
    int64_t value;
    if (!read_number(text, &value) || (text.size > field->width && text.data[0] == '0')) {
        return false;
    }
    switch (field->token) {
    case TOKEN_SNOWFLAKE:
        return agree_on_snowflake(reading, layout, layout_unpack(layout, value));
    case TOKEN_TIME:
        return calendar_from_digits((uint64_t)value, &value) &&
               value - template->rules.time_offset_ms >= 0 &&
               agree(reading, TOKEN_TIME, value - template->rules.time_offset_ms);
    case TOKEN_NODE:
        return value >> fields_node_bits(layout) == 0 && agree(reading, TOKEN_NODE, value);
    case TOKEN_DATACENTER:
        return value >> layout->datacenter_bits == 0 && agree(reading, TOKEN_DATACENTER, value);
    case TOKEN_YEAR:
        return agree(reading, TOKEN_YEAR, value) && agree(reading, TOKEN_SHORT_YEAR, value % 100);
    default:
        return agree(reading, field->token, value);
    }
}

static bool read_field(const struct template *template, const struct field *field, struct text text,
                       struct reading *reading)
{
    const struct layout *layout = template->rules.layout;
    struct uuid uuid;
    switch (field->token) {
    case TOKEN_LITERAL:
        return text.data[0] == field->literal;
    case TOKEN_USER:
        reading->user = text;
        return !text_user_fault(text) && text_trim(text).size == text.size;
    case TOKEN_CODE:
    case TOKEN_RAND:
        return is_in_radix(text, 32);
    case TOKEN_DIGITS:
        return is_in_radix(text, 10);
    case TOKEN_UUID4:
        return uuid_read(text.data, 4, &uuid);
    case TOKEN_UUID7:
        return uuid_read(text.data, 7, &uuid) &&
               agree_on_snowflake(reading, layout, uuid_snowflake(uuid, layout));
    default:
        return read_decimal(template, field, text, reading);
    }
}

/* How many of the `spare` bytes that no fixed field claims belong to the number that widens. */
static size_t measure_number(const struct template *template, struct text id, size_t spare)
{
    if (!template->widening || !template->user) {
        return template->widening ? spare : 0;
    }
    /* Start from the end of the ID that is on the number's side of the user value. */
    bool from_start = template->widening < template->user;
    size_t skipped = 0;
    for (size_t i = 0; i < template->field_count; i++) {
        const struct field *field = &template->fields[i];
        if (from_start ? field < template->widening : field > template->widening) {
            skipped += field->width;
        }
    }
    size_t end = skipped;
    while (end < id.size && is_digit(id.data[from_start ? end : id.size - 1 - end])) {
        end++;
    }
    size_t digits = end - skipped;
    return digits > template->neighbour_digits ? digits - template->neighbour_digits : 0;
}

static bool read_fields(const struct template *template, struct text id, struct reading *reading)
{
    if (id.size < template->fixed_bytes) {
        return false;
    }
    size_t spare = id.size - template->fixed_bytes;
    size_t number_size = measure_number(template, id, spare);
    if (number_size > spare || (template->widening && number_size < template->widening->width) ||
        (!template->user && number_size != spare)) {
        return false;
    }
    for (size_t i = 0; i < template->field_count; i++) {
        const struct field *field = &template->fields[i];
        size_t size = field == template->widening ? number_size
                      : field == template->user   ? spare - number_size
                                                  : field->width;
        if (!read_field(template, field, (struct text){id.data, size}, reading)) {
            return false;
        }
        id.data += size;
    }
    return true;
}

static int known_or(int64_t value, int fallback)
{
    return value == UNKNOWN ? fallback : (int)value;
}

static bool conclude_date(const int64_t *values, struct date *date)
{
    int short_year = values[TOKEN_SHORT_YEAR] == UNKNOWN ? 0 : 2000 + (int)values[TOKEN_SHORT_YEAR];
    *date = (struct date){known_or(values[TOKEN_YEAR], short_year),
                          known_or(values[TOKEN_MONTH], 0), known_or(values[TOKEN_DAY], 0)};
    int some_date = (date->year ? date->year : LEAP_YEAR) * 10000 +
                    known_or(values[TOKEN_MONTH], 1) * 100 + known_or(values[TOKEN_DAY], 1);
    int64_t unix_ms;
    return values[TOKEN_YEAR] != 0 &&
           calendar_from_digits((uint64_t)some_date * 1000000000, &unix_ms);
}

static bool conclude_snowflake(const struct layout *layout, struct reading *reading,
                               struct decoded *decoded)
{
    if (reading->values[TOKEN_TIME] == UNKNOWN || reading->values[TOKEN_NODE] == UNKNOWN) {
        return true;
    }
    struct snowflake parts = layout_unpack(layout, reading->values[TOKEN_NODE]);
    parts.unix_ms = reading->values[TOKEN_TIME];
    decoded->has_snowflake = agree_on_snowflake(reading, layout, parts);
    decoded->snowflake = decoded->has_snowflake ? layout_pack(layout, parts) : 0;
    return decoded->has_snowflake;
}

bool decode_id(const struct template *template, struct text id, struct decoded *decoded)
{
    struct reading reading = {};
    for (size_t i = 0; i < TOKEN_COUNT; i++) {
        reading.values[i] = UNKNOWN;
    }
    if (!read_fields(template, id, &reading)) {
        return false;
    }
    const int64_t *values = reading.values;
    *decoded = (struct decoded){
        .datacenter =
            template->uses[TOKEN_DATACENTER] ? (int)values[TOKEN_DATACENTER] : SETTING_UNSET,
        .number = template->needs.number ? values[TOKEN_SEQ] : 0,
        .user = reading.user,
    };
    return (!template->needs.date || conclude_date(values, &decoded->date)) &&
           conclude_snowflake(template->rules.layout, &reading, decoded);
}
