/* Stands in for the service's own database: a file with one row for each request that had an
 * effect. The request ID is its unique key. Any number of processes may share it. */
#pragma once

struct row {
    char request_id[256];
    char fingerprint[256];
    char response[512];
};

enum lookup {
    LOOKUP_FOUND,
    LOOKUP_MISSING,
    LOOKUP_FAILED
};

enum column {
    BY_REQUEST_ID,
    BY_FINGERPRINT
};

enum lookup database_find(const char *path, enum column column, const char *value, struct row *row);

/* Adds `row` or, if its request ID is already there, overwrites `row` with the stored one. */
bool database_insert(const char *path, struct row *row);
