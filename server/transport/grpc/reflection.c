/* Server reflection, with which tools such as grpcurl need no .proto files. It needs a token, as
 * the calls that it describes do. Answers come from protoc's descriptors, embedded at build time.
 */
#include <string.h>

#include <grpc/reflection/index.pb-c.h>
#include <grpc/reflection/v1/reflection.pb-c.h>

#include "api/api.h"
#include "api/unpack.h"
#include "transport/grpc/stream.h"

#define ASKS(what) GRPC__REFLECTION__V1__SERVER_REFLECTION_REQUEST__MESSAGE_REQUEST_##what
#define GIVES(what) GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__MESSAGE_RESPONSE_##what

typedef Grpc__Reflection__V1__ServerReflectionRequest Request;
typedef Grpc__Reflection__V1__ServerReflectionResponse Response;

enum {
    REQUEST_BYTES = 4096,
};

/* One request's work. Everything in it is in the arena. */
struct lookup {
    struct arena arena;
    Firn__Index__FileSet *encoded;
    Firn__Index__File **files;
    Response response;
    struct error error;
};

static void *unpack(struct lookup *lookup, const ProtobufCMessageDescriptor *type, const void *data,
                    size_t size)
{
    return unpack_message(type, (struct text){data, size}, &lookup->arena, &lookup->error);
}

static void *new_message(struct lookup *lookup, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(&lookup->arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

static void read_index(struct lookup *lookup)
{
    static const uint8_t descriptors[] = {
#embed "api.descriptors"
    };
    Firn__Index__FileSet *set =
        unpack(lookup, &firn__index__file_set__descriptor, descriptors, sizeof descriptors);
    lookup->encoded = set;
    lookup->files = arena_alloc(&lookup->arena, set->n_files * sizeof *lookup->files);
    for (size_t i = 0; i < set->n_files; i++) {
        lookup->files[i] =
            unpack(lookup, &firn__index__file__descriptor, set->files[i].data, set->files[i].len);
    }
}

/* What follows `name` and a dot in `symbol`: "" if they are equal, nullptr if it is not within. */
static const char *within(const char *symbol, const char *name)
{
    size_t size = strlen(name);
    if (strncmp(symbol, name, size) != 0) {
        return nullptr;
    }
    return symbol[size] == '.' ? symbol + size + 1 : symbol[size] == '\0' ? "" : nullptr;
}

static bool within_any(const char *symbol, Firn__Index__Definition **definitions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (within(symbol, definitions[i]->name)) {
            return true;
        }
    }
    return false;
}

static bool defines(const Firn__Index__File *file, const char *symbol)
{
    const char *name = within(symbol, file->package);
    return name && (within_any(name, file->messages, file->n_messages) ||
                    within_any(name, file->enums, file->n_enums) ||
                    within_any(name, file->services, file->n_services));
}

static bool is_named(const Firn__Index__File *file, const char *name)
{
    return strcmp(file->name, name) == 0;
}

static ProtobufCBinaryData *find_file(struct lookup *lookup, const char *key,
                                      bool (*matches)(const Firn__Index__File *, const char *))
{
    for (size_t i = 0; i < lookup->encoded->n_files; i++) {
        if (matches(lookup->files[i], key)) {
            return &lookup->encoded->files[i];
        }
    }
    return nullptr;
}

static void give_not_found(struct lookup *lookup)
{
    Grpc__Reflection__V1__ErrorResponse *error =
        new_message(lookup, &grpc__reflection__v1__error_response__descriptor);
    error->error_code = STATUS_NOT_FOUND;
    error->error_message = "no such file, symbol or extension";
    lookup->response.message_response_case = GIVES(ERROR_RESPONSE);
    lookup->response.error_response = error;
}

/* No file imports another, so each is complete by itself. */
static void give_file(struct lookup *lookup, ProtobufCBinaryData *file)
{
    if (!file) {
        give_not_found(lookup);
        return;
    }
    Grpc__Reflection__V1__FileDescriptorResponse *files =
        new_message(lookup, &grpc__reflection__v1__file_descriptor_response__descriptor);
    files->file_descriptor_proto = file;
    files->n_file_descriptor_proto = 1;
    lookup->response.message_response_case = GIVES(FILE_DESCRIPTOR_RESPONSE);
    lookup->response.file_descriptor_response = files;
}

static void give_no_extensions(struct lookup *lookup, char *type)
{
    if (!find_file(lookup, type, defines)) {
        give_not_found(lookup);
        return;
    }
    Grpc__Reflection__V1__ExtensionNumberResponse *numbers =
        new_message(lookup, &grpc__reflection__v1__extension_number_response__descriptor);
    numbers->base_type_name = type;
    lookup->response.message_response_case = GIVES(ALL_EXTENSION_NUMBERS_RESPONSE);
    lookup->response.all_extension_numbers_response = numbers;
}

static void give_services(struct lookup *lookup)
{
    size_t count = 0;
    for (size_t i = 0; i < lookup->encoded->n_files; i++) {
        count += lookup->files[i]->n_services;
    }
    Grpc__Reflection__V1__ListServiceResponse *list =
        new_message(lookup, &grpc__reflection__v1__list_service_response__descriptor);
    list->service = arena_alloc(&lookup->arena, count * sizeof *list->service);
    for (size_t i = 0; i < lookup->encoded->n_files; i++) {
        const Firn__Index__File *file = lookup->files[i];
        for (size_t j = 0; j < file->n_services; j++) {
            Grpc__Reflection__V1__ServiceResponse *service =
                new_message(lookup, &grpc__reflection__v1__service_response__descriptor);
            service->name =
                arena_format(&lookup->arena, "%s.%s", file->package, file->services[j]->name);
            list->service[list->n_service++] = service;
        }
    }
    lookup->response.message_response_case = GIVES(LIST_SERVICES_RESPONSE);
    lookup->response.list_services_response = list;
}

static void look_up(struct lookup *lookup, Request *request)
{
    read_index(lookup);
    lookup->response.valid_host = request->host;
    lookup->response.original_request = request;
    switch (request->message_request_case) {
    case ASKS(FILE_BY_FILENAME):
        give_file(lookup, find_file(lookup, request->file_by_filename, is_named));
        break;
    case ASKS(FILE_CONTAINING_SYMBOL):
        give_file(lookup, find_file(lookup, request->file_containing_symbol, defines));
        break;
    case ASKS(ALL_EXTENSION_NUMBERS_OF_TYPE):
        give_no_extensions(lookup, request->all_extension_numbers_of_type);
        break;
    case ASKS(LIST_SERVICES):
        give_services(lookup);
        break;
    default:
        give_not_found(lookup);
    }
}

static void receive(struct stream *stream, struct text message)
{
    struct lookup lookup = {.response = GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__INIT};
    Request *request = unpack(&lookup, &grpc__reflection__v1__server_reflection_request__descriptor,
                              message.data, message.size);
    if (request) {
        look_up(&lookup, request);
        stream_send(stream, &lookup.response.base);
    } else {
        stream_fail(stream, &lookup.error);
    }
    arena_release(&lookup.arena);
}

static void check_token(struct stream *stream, struct text, struct text)
{
    struct caller caller;
    struct error error;
    if (!auth_identify(api_features(stream->channel->api)->auth,
                       auth_bearer_token(stream->metadata.authorization), &stream->arena, &caller,
                       &error)) {
        stream_fail(stream, &error);
    }
}

const struct stream_service reflection_service = {
    .message_limit_bytes = REQUEST_BYTES,
    .many_requests = true,
    .open = check_token,
    .receive = receive,
    .run = stream_finish,
};
