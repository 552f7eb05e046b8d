#include "api/unpack.h"

enum {
    BASE_BUDGET_BYTES = 512 * 1024,
    BUDGET_PER_BYTE = 4,
};

/* protobuf-c does not say how long a string is, so each allocation records its size. */
struct allocation {
    size_t size;
    alignas(max_align_t) char bytes[];
};

struct budget {
    struct arena *arena;
    size_t left_bytes;
    bool exceeded;
};

static void *allocate(void *context, size_t size)
{
    struct budget *budget = context;
    if (size + sizeof(struct allocation) > budget->left_bytes) {
        budget->exceeded = true;
        return nullptr;
    }
    budget->left_bytes -= size + sizeof(struct allocation);
    struct allocation *allocation = arena_alloc(budget->arena, sizeof *allocation + size);
    allocation->size = size;
    return allocation->bytes;
}

static void leave_to_arena(void *, void *)
{
}

static bool is_sound(const char *string)
{
    if (!string || string == protobuf_c_empty_string) {
        return true;
    }
    const struct allocation *allocation =
        (const void *)(string - offsetof(struct allocation, bytes));
    return text_is_utf8((struct text){string, allocation->size - 1});
}

/* The name of the first field with a bad string, or nullptr. */
static const char *find_bad_string(const ProtobufCMessage *message)
{
    for (unsigned i = 0; message && i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        bool nested = field->type == PROTOBUF_C_TYPE_MESSAGE;
        const void *quantifier = (const char *)message + field->quantifier_offset;
        if ((!nested && field->type != PROTOBUF_C_TYPE_STRING) ||
            (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF &&
             *(const uint32_t *)quantifier != field->id)) {
            continue;
        }
        void *const *values = (const void *)((const char *)message + field->offset);
        size_t count = 1;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            values = *values;
            count = *(const size_t *)quantifier;
        }
        for (size_t j = 0; j < count; j++) {
            const char *bad = nested                ? find_bad_string(values[j])
                              : is_sound(values[j]) ? nullptr
                                                    : field->name;
            if (bad) {
                return bad;
            }
        }
    }
    return nullptr;
}

void *unpack_message(const ProtobufCMessageDescriptor *type, struct text bytes, struct arena *arena,
                     struct error *error)
{
    struct budget budget = {arena, BASE_BUDGET_BYTES + BUDGET_PER_BYTE * bytes.size, false};
    ProtobufCAllocator allocator = {allocate, leave_to_arena, &budget};
    ProtobufCMessage *message =
        protobuf_c_message_unpack(type, &allocator, bytes.size, (const uint8_t *)bytes.data);
    const char *bad_field = find_bad_string(message);
    if (budget.exceeded) {
        error_set(error, STATUS_RESOURCE_EXHAUSTED, "the %s has too many fields", type->short_name);
    } else if (!message) {
        error_set(error, STATUS_INVALID_ARGUMENT, "the message is not a valid %s", type->name);
    } else if (bad_field) {
        error_set(error, STATUS_INVALID_ARGUMENT, "%s is not valid UTF-8, or holds a NUL",
                  bad_field);
    } else {
        return message;
    }
    return nullptr;
}
