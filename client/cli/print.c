#include "print.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "field.h"
#include "reports.pb-c.h"
#include "wire/json_write.h"

enum {
    CELL_BYTES = 1024,
    MOST_COLUMNS = 16
};

static void write_piece(void *out, struct text piece)
{
    fwrite(piece.data, 1, piece.size, out);
}

void print_json(const ProtobufCMessage *message, FILE *out)
{
    json_write(message, write_piece, out);
    fputc('\n', out);
}

/* Returns `cell`, or the string itself. */
static const char *format(char cell[CELL_BYTES], ProtobufCType type, const void *value)
{
    switch (type) {
    case PROTOBUF_C_TYPE_STRING:
        return *(char *const *)value;
    case PROTOBUF_C_TYPE_BOOL:
        return *(const protobuf_c_boolean *)value ? "yes" : "no";
    case PROTOBUF_C_TYPE_DOUBLE:
        snprintf(cell, CELL_BYTES, "%.*f", *(const double *)value < 100 ? 1 : 0,
                 *(const double *)value);
        return cell;
    case PROTOBUF_C_TYPE_UINT32:
        snprintf(cell, CELL_BYTES, "%" PRIu32, *(const uint32_t *)value);
        return cell;
    case PROTOBUF_C_TYPE_UINT64:
        snprintf(cell, CELL_BYTES, "%" PRIu64, *(const uint64_t *)value);
        return cell;
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SFIXED64:
        snprintf(cell, CELL_BYTES, "%" PRId64, *(const int64_t *)value);
        return cell;
    default:
        return "";
    }
}

/* With no message, the heading. An empty cell is "-", so that columns can be cut at spaces. */
static const char *format_cell(char cell[CELL_BYTES], const ProtobufCMessage *row,
                               const ProtobufCFieldDescriptor *field)
{
    if (row && strcmp(field->name, "reserve") == 0 &&
        *(const int64_t *)field_value(row, field) == INT64_MAX) {
        return "unlimited";
    }
    const char *text = row ? format(cell, field->type, field_value(row, field)) : field->name;
    return *text ? text : "-";
}

static void print_table(const ProtobufCMessageDescriptor *type, ProtobufCMessage *const *rows,
                        size_t count)
{
    char cell[CELL_BYTES];
    size_t columns = MIN(type->n_fields, MOST_COLUMNS), widths[MOST_COLUMNS] = {};
    for (size_t line = 0; line <= count; line++) {
        for (size_t i = 0; i + 1 < columns; i++) {
            size_t width =
                strlen(format_cell(cell, line ? rows[line - 1] : nullptr, &type->fields[i]));
            widths[i] = MAX(widths[i], width + 2);
        }
    }
    for (size_t line = 0; line <= count; line++) {
        for (size_t i = 0; i < columns; i++) {
            printf("%-*s", (int)widths[i],
                   format_cell(cell, line ? rows[line - 1] : nullptr, &type->fields[i]));
        }
        putchar('\n');
    }
}

/* Such as "3 7-12". */
static void print_ranges(const uint32_t *numbers, size_t count)
{
    for (size_t first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && numbers[last + 1] == numbers[last] + 1; last++) {
        }
        printf(" %" PRIu32, numbers[first]);
        if (last > first) {
            printf("-%" PRIu32, numbers[last]);
        }
    }
}

static void print_list(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    size_t count = *(const size_t *)((const char *)message + field->quantifier_offset);
    const void *items = *(void *const *)field_value(message, field);
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        fputs(message->descriptor->n_fields > 1 ? "\n" : "", stdout);
        print_table(field->descriptor, items, count);
    } else if (field->type == PROTOBUF_C_TYPE_UINT32) {
        printf("%s:%s", field->name, count ? "" : " none");
        print_ranges(items, count);
        putchar('\n');
    } else if (field->type == PROTOBUF_C_TYPE_STRING) {
        for (size_t i = 0; i < count; i++) {
            puts(((char *const *)items)[i]);
        }
    }
}

void print_fields(const ProtobufCMessage *message, uint64_t hidden)
{
    for (size_t i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (hidden >> field->id & 1) {
            continue;
        }
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            print_list(message, field);
            continue;
        }
        char cell[CELL_BYTES];
        const char *text = format(cell, field->type, field_value(message, field));
        if (*text) {
            printf("%s: %s\n", field->name, text);
        }
    }
}

void print_message(const struct invocation *invocation, const ProtobufCMessage *message)
{
    invocation->json ? print_json(message, stdout) : print_fields(message, 0);
}

int print_failure(const struct invocation *invocation, firn_status status)
{
    Report__Failure__Cause cause = REPORT__FAILURE__CAUSE__INIT;
    Report__Failure report = REPORT__FAILURE__INIT;
    cause.status = (char *)firn_status_name(status);
    cause.message = (char *)firn_last_error();
    report.error = &cause;
    fflush(stdout);
    if (invocation->json) {
        print_json(&report.base, stderr);
    } else {
        fprintf(stderr, "firn: %s\n", cause.message);
    }
    switch (status) {
    case FIRN_INVALID_ARGUMENT:
    case FIRN_OUT_OF_RANGE:
        return EXIT_USAGE;
    case FIRN_UNAVAILABLE:
    case FIRN_DEADLINE_EXCEEDED:
    case FIRN_UNKNOWN:
        return EXIT_UNAVAILABLE;
    case FIRN_NOT_FOUND:
        return EXIT_NOT_FOUND;
    case FIRN_UNAUTHENTICATED:
    case FIRN_PERMISSION_DENIED:
        return EXIT_NOT_ALLOWED;
    case FIRN_FAILED_PRECONDITION:
    case FIRN_ALREADY_EXISTS:
    case FIRN_ABORTED:
    case FIRN_RESOURCE_EXHAUSTED:
        return EXIT_REFUSED;
    default:
        return EXIT_OTHER;
    }
}
