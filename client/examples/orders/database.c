#include "database.h"

#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static FILE *open_locked(const char *path, int lock)
{
    FILE *file = fopen(path, "a+e");
    if (file && flock(fileno(file), lock) != 0) {
        fclose(file);
        return nullptr;
    }
    return file;
}

static enum lookup scan(FILE *file, enum column column, const char *value, struct row *found)
{
    struct row row;
    if (fseek(file, 0, SEEK_SET) != 0) {
        return LOOKUP_FAILED;
    }
    while (fscanf(file, " %255[^\t]\t%255[^\t]\t%511[^\n]", row.request_id, row.fingerprint,
                  row.response) == 3) {
        if (strcmp(column == BY_REQUEST_ID ? row.request_id : row.fingerprint, value) == 0) {
            *found = row;
            return LOOKUP_FOUND;
        }
    }
    return ferror(file) ? LOOKUP_FAILED : LOOKUP_MISSING;
}

enum lookup database_find(const char *path, enum column column, const char *value, struct row *row)
{
    FILE *file = open_locked(path, LOCK_SH);
    if (!file) {
        return LOOKUP_FAILED;
    }
    enum lookup lookup = scan(file, column, value, row);
    fclose(file);
    return lookup;
}

bool database_insert(const char *path, struct row *row)
{
    FILE *file = open_locked(path, LOCK_EX);
    if (!file) {
        return false;
    }
    enum lookup lookup = scan(file, BY_REQUEST_ID, row->request_id, row);
    bool stored = lookup == LOOKUP_FOUND;
    if (lookup == LOOKUP_MISSING && fseek(file, 0, SEEK_END) == 0) {
        stored =
            fprintf(file, "%s\t%s\t%s\n", row->request_id, row->fingerprint, row->response) > 0 &&
            fflush(file) == 0 && fsync(fileno(file)) == 0;
    }
    fclose(file);
    return stored;
}
