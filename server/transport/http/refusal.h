/* Puts our JSON error in place of the HTML page with which evhttp refuses what it cannot read.
 *
 * libevent 2.1 has no callback for this. But evhttp writes an answer's status line first and by
 * itself, and carries on if its later writes fail. */
#pragma once

struct evbuffer;

/* Call this when evhttp has put that line into a connection's empty output. Unless it is
 * "100 Continue", `output` then holds our whole answer and takes no more. */
void refusal_reword(struct evbuffer *output);
