/* Why a template's IDs are unique.
 *
 * Its fields must spell out a value that is never issued twice, and the text must split into those
 * fields in one way only. Then two equal IDs would hold the same value. */
#pragma once

#include "base/error.h"
#include "ids/fields.h"

bool proof_of_uniqueness(const struct template *template, struct error *error);

/* Also sets `neighbour_digits`. */
bool proof_of_one_reading(struct template *template, struct error *error);
