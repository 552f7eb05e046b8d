/* Tokens and certificates, as people save them. No message quotes one. */
#pragma once

#include "firn.h"

struct token {
    char text[260];
};

/* `source` names where the text came from, for a message. */
firn_status credentials_parse_token(struct token *token, const char *text, const char *source);
firn_status credentials_read_token(struct token *token, const char *path);

/* Sets *pem to the text of a PEM file, which the caller frees; on failure, to nullptr. */
firn_status credentials_read_pem(char **pem, const char *path);
