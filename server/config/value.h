/* The spellings of numbers, durations, dates and the like. Every source of settings hands its
 * values over as text, so that each is read in one way only.
 *
 * `text` has no white space at either end. An error quotes it, and says what was expected. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "config/settings.h"

/* "true", "yes", "on" or "1", and their opposites. */
bool value_boolean(const char *text, bool *value, struct error *error);

/* Decimal or 0x hexadecimal, not negative, with or without libconfig's "L". */
bool value_number(const char *text, int64_t *value, struct error *error);

/* See wire/spelling.h. */
bool value_duration(const char *text, int64_t *value_ms, struct error *error);
bool value_size(const char *text, int64_t *value_bytes, struct error *error);

/* Unix milliseconds, "2024-01-01" (in UTC), or an RFC 3339 time. */
bool value_moment(const char *text, int64_t *unix_ms, struct error *error);

/* "512-767", or "5" alone. */
bool value_span(const char *text, struct slot_span *span, struct error *error);

/* "created -> paid". */
bool value_transition(const char *text, struct arena *arena, struct transition_settings *transition,
                      struct error *error);

/* A copy of `text` with its ASCII letters in lower case. */
char *value_lower(struct text text, struct arena *arena);

/* The parts of `text` between any of the `separators`, trimmed, without the empty ones. */
struct string_list value_split(const char *text, const char *separators, struct arena *arena);
