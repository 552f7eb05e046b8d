#include "credentials.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "failure.h"
#include "wire/text.h"

enum {
    FILE_BYTES = 4 << 20
};

static firn_status read_file(char **contents, const char *path)
{
    *contents = malloc(FILE_BYTES + 1);
    FILE *file = *contents ? fopen(path, "re") : nullptr;
    size_t size = file ? fread(*contents, 1, FILE_BYTES + 1, file) : 0;
    firn_status status = FIRN_OK;
    if (!file || ferror(file)) {
        status = FAIL(FIRN_INVALID_ARGUMENT, "cannot read %s: %s", path, strerror(errno));
    } else if (size > FILE_BYTES) {
        status = FAIL(FIRN_INVALID_ARGUMENT, "%s is larger than 4 MiB", path);
    } else if (memchr(*contents, 0, size)) {
        status = FAIL(FIRN_INVALID_ARGUMENT, "%s is not ASCII text (is it DER or UTF-16?)", path);
    } else {
        (*contents)[size] = '\0';
    }
    if (file) {
        fclose(file);
    }
    if (status) {
        free(*contents);
        *contents = nullptr;
    }
    return status;
}

firn_status credentials_parse_token(struct token *token, const char *text, const char *source)
{
    struct text word = text_trim(text_of(text + text_bom_size(text)));
    if (word.size == 0 || word.size > 256) {
        return FAIL(FIRN_INVALID_ARGUMENT, "%s must hold a token of up to 256 characters", source);
    }
    for (size_t i = 0; i < word.size; i++) {
        if (word.data[i] <= ' ' || word.data[i] > '~') {
            return FAIL(FIRN_INVALID_ARGUMENT,
                        "%s must hold one token and nothing else, in ASCII without spaces", source);
        }
    }
    *token = (struct token){};
    memcpy(token->text, word.data, word.size);
    return FIRN_OK;
}

firn_status credentials_read_token(struct token *token, const char *path)
{
    char *contents;
    firn_status status = read_file(&contents, path);
    if (!status) {
        status = credentials_parse_token(token, contents, path);
    }
    free(contents);
    return status;
}

firn_status credentials_read_pem(char **pem, const char *path)
{
    firn_status status = read_file(pem, path);
    if (!status && !strstr(*pem, "-----BEGIN ")) {
        free(*pem);
        *pem = nullptr;
        return FAIL(FIRN_INVALID_ARGUMENT, "%s is not a PEM file", path);
    }
    return status;
}
