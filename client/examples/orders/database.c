#include "database.h"

#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static FILE *open_locked(const char *path)
{
    FILE *file = fopen(path, "a+e");
    if (file && flock(fileno(file), LOCK_EX) != 0) {
        fclose(file);
        return NULL;
    }
    return file;
}

static enum lookup scan(FILE *file, const char *request_id, struct row *found)
{
    struct row row;
    rewind(file);
    while (fscanf(file, " %255[^\t]\t%255[^\t]\t%511[^\n]", row.request_id, row.fingerprint,
                  row.response) == 3) {
        if (strcmp(row.request_id, request_id) == 0) {
            *found = row;
            return LOOKUP_FOUND;
        }
    }
    return ferror(file) ? LOOKUP_FAILED : LOOKUP_MISSING;
}

enum lookup database_find(const char *path, const char *request_id, struct row *row)
{
    FILE *file = open_locked(path);
    if (!file) {
        return LOOKUP_FAILED;
    }
    enum lookup lookup = scan(file, request_id, row);
    fclose(file);
    return lookup;
}

bool database_insert(const char *path, struct row *row)
{
    FILE *file = open_locked(path);
    if (!file) {
        return false;
    }
    enum lookup lookup = scan(file, row->request_id, row);
    bool stored = lookup == LOOKUP_FOUND;
    if (lookup == LOOKUP_MISSING) {
        stored =
            fprintf(file, "%s\t%s\t%s\n", row->request_id, row->fingerprint, row->response) > 0 &&
            fflush(file) == 0 && fsync(fileno(file)) == 0;
    }
    fclose(file);
    return stored;
}
