/* One field's value, from a URL or from JSON. Pure; any thread.
 *
 * `value` points to protobuf-c's form of `type`. Strings and bytes are put in `arena`. */
#pragma once

#include <jansson.h>
#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "base/error.h"
#include "wire/text.h"

/* Requests have strings, bytes, booleans and integers; no other type can be read. */
bool value_from_text(ProtobufCType type, struct text text, void *value, struct arena *arena,
                     struct error *error);
bool value_from_json(ProtobufCType type, const json_t *json, void *value, struct arena *arena,
                     struct error *error);
